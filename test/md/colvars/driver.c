/* Plays the engine for the Colvars module. It obeys its arguments in order:
 *
 *   file PATH, text TEXT, load PREFIX, delete BIAS   print each problem, and "refused" if any
 *   step N, timestep FS                              set the step and the time step
 *   run PATH     one step for each frame; the first repeats the last step, as a run's does
 *   try PATH     evaluates each frame at the same step
 *   save PATH    writes the state
 *   value NAME   prints a variable
 *   atoms        prints the atoms in use
 *   time PATH    prints the microseconds that a step of the first frame takes
 *
 * atoms.txt has each atom's mass, segment, residue and name. A file of frames has, as doubles, the
 * cell's vectors and origin and then the positions. The energy, the virial and the forces of each
 * frame go to results.bin, and the trajectory to out.colvars.traj. */
#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/base/memory.h"
#include "md/colvars/colvars.h"
#include "md/io/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RANKS = 3, RESTART_FREQUENCY = 1000 };

struct atom_name {
    char segment[16], name[16];
    long residue;
};

struct driver {
    int atom_count;
    double *mass;
    struct atom_name *names;
    struct colvars *colvars;
    struct cell cell;
    struct vector *positions;
    FILE *results, *trajectory;
};

static int find_atom(const void *context, const char *segment, long residue, const char *name)
{
    const struct driver *driver = context;
    for (int atom = 0; atom < driver->atom_count; atom++) {
        const struct atom_name *own = &driver->names[atom];
        if (own->residue == residue && !strcmp(own->segment, segment) && !strcmp(own->name, name))
            return atom;
    }
    return -1;
}

static void read_system(struct driver *driver)
{
    struct text text;
    size_t mass_room = 0, name_room = 0;
    if (!text_open(&text, "atoms.txt", TEXT_STRUCTURE))
        die("%s", failure);
    while (text_next(&text) && text_split(&text) == 4) {
        int atom = driver->atom_count++;
        driver->mass = reserve(driver->mass, &mass_room, atom + 1, sizeof(double));
        driver->names = reserve(driver->names, &name_room, atom + 1, sizeof *driver->names);
        struct atom_name *own = &driver->names[atom];
        parse_number(text.words[0], &driver->mass[atom]);
        snprintf(own->segment, sizeof own->segment, "%s", text.words[1]);
        parse_integer(text.words[2], &own->residue);
        snprintf(own->name, sizeof own->name, "%s", text.words[3]);
    }
    text_close(&text);
    driver->positions = allocate(driver->atom_count, sizeof(struct vector));
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        die("cannot open %s.", path);
    return file;
}

static bool read_frame(struct driver *driver, FILE *file)
{
    struct vector cell[4];
    size_t count = driver->atom_count;
    return fread(cell, sizeof cell, 1, file) == 1 && cell_set(&driver->cell, cell, cell[3]) &&
           fread(driver->positions, sizeof(struct vector), count, file) == count;
}

/* Each rank sums its own atoms. Rank 0 has the module that read the files, and the others a copy.
 */
static void evaluate(struct driver *driver, struct colvars *ranks[RANKS])
{
    int sum_count = colvars_sum_count(ranks[0]);
    double *sums = allocate(sum_count, sizeof(double));
    for (int rank = 0; rank < RANKS; rank++) {
        double *part = allocate(sum_count, sizeof(double));
        for (int atom = rank; atom < driver->atom_count; atom += RANKS)
            if (colvars_uses_atom(ranks[rank], atom))
                colvars_add_atom(ranks[rank], atom, driver->positions[atom], part);
        for (int i = 0; i < sum_count; i++)
            sums[i] += part[i];
        free(part);
    }
    struct colvars_result result;
    for (int rank = 0; rank < RANKS; rank++)
        result = colvars_evaluate(ranks[rank], sums, &driver->cell);
    fwrite(&result, sizeof result, 1, driver->results);
    for (int atom = 0; atom < driver->atom_count; atom++) {
        struct vector force = colvars_force(ranks[atom % RANKS], atom, driver->positions[atom]);
        fwrite(&force, sizeof force, 1, driver->results);
    }
    free(sums);
}

static void write_step(struct driver *driver)
{
    char *text = colvars_trajectory_text(driver->colvars, ftell(driver->trajectory) == 0);
    if (text)
        fputs(text, driver->trajectory);
    free(text);
    int64_t step = colvars_step(driver->colvars);
    if (colvars_state_is_due(driver->colvars, step > 0 && step % RESTART_FREQUENCY == 0))
        printf("state due at %ld\n", (long)step);
}

static bool run(struct driver *driver, const char *path, bool advance)
{
    size_t size;
    void *bytes = colvars_pack(driver->colvars, &size);
    struct colvars *ranks[RANKS] = {driver->colvars};
    for (int rank = 1; rank < RANKS; rank++)
        ranks[rank] = colvars_unpack(bytes);
    free(bytes);
    FILE *file = open_file(path, "rb");
    bool good = true;
    for (int frame = 0; good && read_frame(driver, file); frame++) {
        for (int rank = 0; advance && frame > 0 && rank < RANKS; rank++)
            colvars_next_step(ranks[rank]);
        evaluate(driver, ranks);
        good = frame > 0 || colvars_check_restart(driver->colvars);
        if (advance)
            write_step(driver);
    }
    fclose(file);
    for (int rank = 1; rank < RANKS; rank++)
        colvars_destroy(ranks[rank]);
    return good;
}

static void time_steps(struct driver *driver, const char *path)
{
    enum { STEPS = 2000 };
    FILE *file = open_file(path, "rb");
    if (!read_frame(driver, file))
        die("%s has no frame.", path);
    fclose(file);
    struct colvars *colvars = driver->colvars;
    int count, sum_count = colvars_sum_count(colvars);
    const int32_t *atoms = colvars_atoms(colvars, &count);
    double *sums = allocate(sum_count, sizeof(double));
    struct vector net = {0, 0, 0};
    clock_t start = clock();
    for (int step = 0; step < STEPS; step++) {
        memset(sums, 0, sum_count * sizeof(double));
        for (int i = 0; i < count; i++)
            colvars_add_atom(colvars, atoms[i], driver->positions[atoms[i]], sums);
        colvars_evaluate(colvars, sums, &driver->cell);
        for (int i = 0; i < count; i++)
            net = vector_add(net, colvars_force(colvars, atoms[i], driver->positions[atoms[i]]));
        colvars_next_step(colvars);
    }
    printf("%.2f us for %d atoms and %d sums; net force %g\n",
           1e6 * (clock() - start) / CLOCKS_PER_SEC / STEPS, count, sum_count,
           vector_length(net) / STEPS);
    free(sums);
}

static void save(const struct driver *driver, const char *path)
{
    FILE *file = open_file(path, "w");
    char *text = colvars_state_text(driver->colvars);
    fputs(text, file);
    free(text);
    fclose(file);
}

static void print_atoms(const struct driver *driver)
{
    int count;
    const int32_t *atoms = colvars_atoms(driver->colvars, &count);
    printf("atoms");
    for (int i = 0; i < count; i++)
        printf(" %d", atoms[i] + 1);
    printf("\n");
}

static void print_problem(void *context, const char *problem)
{
    fprintf(context, "problem %s\n", problem);
}

static bool obey(struct driver *driver, const char *command, const char *argument)
{
    struct colvars *colvars = driver->colvars;
    const struct colvars_listener listener = {print_problem, stdout};
    double number;
    if (!strcmp(command, "file"))
        return colvars_read_file(colvars, argument, &listener);
    if (!strcmp(command, "text"))
        return colvars_read_text(colvars, "text", argument, &listener);
    if (!strcmp(command, "load"))
        return colvars_read_state(colvars, argument, &listener);
    if (!strcmp(command, "delete"))
        return colvars_delete_bias(colvars, argument);
    if (!strcmp(command, "run") || !strcmp(command, "try"))
        return run(driver, argument, !strcmp(command, "run"));
    if (!strcmp(command, "value"))
        return colvars_value(colvars, argument, &number) && printf("value %.17g\n", number);
    if (!strcmp(command, "save"))
        save(driver, argument);
    else if (!strcmp(command, "time"))
        time_steps(driver, argument);
    else if (!strcmp(command, "step") && parse_number(argument, &number))
        colvars_set_step(colvars, (int64_t)number);
    else if (!strcmp(command, "timestep") && parse_number(argument, &number))
        colvars_set_timestep(colvars, number);
    else
        die("cannot obey '%s %s'.", command, argument);
    return true;
}

int main(int count, char **words)
{
    struct driver driver = {.results = open_file("results.bin", "wb"),
                            .trajectory = open_file("out.colvars.traj", "w")};
    read_system(&driver);
    driver.colvars = colvars_create(
        &(struct colvars_system){driver.atom_count, driver.mass, find_atom, &driver});
    for (int i = 1; i < count; i++) {
        const char *command = words[i];
        if (!strcmp(command, "atoms"))
            print_atoms(&driver);
        else if (!obey(&driver, command, ++i < count ? words[i] : ""))
            printf("refused %s\n", failure);
    }
    colvars_destroy(driver.colvars);
    fclose(driver.results);
    fclose(driver.trajectory);
    free(driver.positions);
    free(driver.names);
    free(driver.mass);
    return 0;
}
