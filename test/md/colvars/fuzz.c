/* libFuzzer's target for the files of Colvars. FUZZ_TARGET names the file that the input replaces:
 * bias.in, in.colvars.state, or one that bias.in names. Whatever is accepted must run, and must
 * read the state that it writes. */
#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/base/memory.h"
#include "md/colvars/colvars.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, failure), abort()))

enum { ATOMS = 24, ATOMS_PER_RESIDUE = 4 };

static int find_atom(const void *context, const char *segment, long residue, const char *name)
{
    (void)context, (void)segment;
    bool exists = residue >= 1 && residue <= ATOMS / ATOMS_PER_RESIDUE && !strcmp(name, "CA");
    return exists ? (residue - 1) * ATOMS_PER_RESIDUE + 1 : -1;
}

static void write_file(const char *path, const void *data, size_t size)
{
    remove(path); /* ext4 flushes a file that is truncated and written again */
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void take_step(struct colvars *colvars, int step)
{
    struct cell cell;
    cell_set(&cell, (struct vector[]){{9, 0, 0}, {1, 8, 0}, {0, 0, 7}}, (struct vector){1, 0, 0});
    struct vector positions[ATOMS];
    double *sums = allocate(colvars_sum_count(colvars), sizeof(double));
    for (int atom = 0; atom < ATOMS; atom++) {
        positions[atom] = (struct vector){atom + 0.1 * step, atom * atom % 7, atom % 3};
        colvars_add_atom(colvars, atom, positions[atom], sums);
    }
    REQUIRE(!(colvars_evaluate(colvars, sums, &cell).energy < 0));
    for (int atom = 0; atom < ATOMS; atom++) {
        double force = vector_length(colvars_force(colvars, atom, positions[atom]));
        REQUIRE(force == 0 || colvars_uses_atom(colvars, atom));
    }
    free(colvars_trajectory_text(colvars, step == 0));
    free(sums);
}

static void run(const struct colvars *original)
{
    size_t size;
    void *bytes = colvars_pack(original, &size);
    struct colvars *colvars = colvars_unpack(bytes);
    for (int step = 0; step < 3; step++) {
        take_step(colvars, step);
        colvars_next_step(colvars);
    }
    char *state = colvars_state_text(colvars);
    write_file("out.colvars.state", state, strlen(state));
    /* Only a number that has overflowed may keep it from being read. */
    REQUIRE(colvars_read_state(colvars, "out", NULL) || strstr(failure, "number") ||
            strstr(failure, "limit"));
    free(state);
    colvars_destroy(colvars);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = getenv("FUZZ_TARGET");
    if (!target)
        die("FUZZ_TARGET must name a file.");
    write_file(target, data, size);
    double mass[ATOMS];
    for (int atom = 0; atom < ATOMS; atom++)
        mass[atom] = atom == ATOMS - 1 ? 0 : 1 + atom % 5;
    struct colvars *colvars =
        colvars_create(&(struct colvars_system){ATOMS, mass, find_atom, NULL});
    failure[0] = '\0';
    bool good = colvars_read_file(colvars, "bias.in", NULL);
    REQUIRE(good || colvars_sum_count(colvars) == 0);
    good = good && colvars_read_state(colvars, "in", NULL);
    REQUIRE(good || failure[0]);
    puts(good ? "accepted" : failure);
    run(colvars);
    colvars_destroy(colvars);
    return 0;
}
