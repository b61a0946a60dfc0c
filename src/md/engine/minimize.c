/* Minimisation by conjugate gradients (Polak and Ribière), on the constraints.
 *
 * A step is one line search, so the energy never rises. The direction is kept in the velocities,
 * which migrate with the atoms. */
#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/constraints/constraints.h"
#include "md/domain/migrate.h"
#include "md/engine/report.h"
#include "md/engine/run.h"
#include "md/forces/added.h"
#include "md/integrate/measure.h"
#include "md/integrate/rescale.h"

#include <stdlib.h>
#include <string.h>

/* In Å: the most that an atom moves in one step, in the first, and between migrations. The last
 * may be passed by one step, and the sum is the least that layout_allowed_drift() gives. */
#define LONGEST_MOVE 0.3
#define FIRST_MOVE 0.02
#define LONGEST_DRIFT 0.45

/* A line search is over once the slope has fallen to this part of what it was. */
#define FLAT_ENOUGH 0.4
enum { MOST_TRIALS = 8 };

/* RATTLE projects with the masses as its metric, so a rigid group's descent is its acceleration,
 * times this mass to match that of the free atoms, which is their force. */
#define NOMINAL_MASS 4.0

struct point {
    struct step_sums sums;
    double energy;    /* infinite where the forces or the constraints fail */
    double slope;     /* of the energy along the direction */
    double steepness; /* force . descent */
    double overlap;   /* force . descent at the start of the line */
};

struct search {
    struct engine *engine;
    struct vector *start, *start_descent, *descent; /* in the order of the atom_state */
    size_t room;
    struct point here;
    double distance; /* along the direction, of the trial */
    double longest;  /* the greatest length in the direction */
    double drift;
};

static void place_trial(struct engine *engine, struct local_patch *home, struct worker *worker,
                        const void *context)
{
    (void)worker;
    const struct search *search = context;
    struct atom_state *atoms = &engine->atoms;
    for (int i = home->first; i < home->first + home->count; i++)
        atoms->positions[i] =
            vector_add_scaled(search->start[i], search->distance, atoms->velocities[i]);
    int atom = constraints_correct_positions(home->constraints, search->start + home->first,
                                             atoms->positions + home->first, NULL, 1);
    if (atom == CONSTRAINTS_HELD)
        return;
    fault_note(&engine->fault, (struct fault){FAULT_CONSTRAINT, engine->step, atom, 0});
    memcpy(atoms->positions + home->first, search->start + home->first,
           home->count * sizeof(struct vector));
}

/* Leaves in atom_data.forces the part of the force that the constraints allow. */
static void find_descent(struct engine *engine, struct local_patch *home, struct worker *worker,
                         const void *context)
{
    const struct search *search = context;
    const struct atom_state *atoms = &engine->atoms;
    const double *rigid_length = engine->system->rigid_length;
    struct atom_data *atom_data = &engine->atom_data;
    struct vector *descent = search->descent;
    int end = home->first + home->count;
    for (int i = home->first; i < end; i++) {
        if (!isfinite(vector_dot(atom_data->forces[i], atom_data->forces[i])))
            fault_note(&engine->fault,
                       (struct fault){FAULT_FORCE, engine->step, atoms->numbers[i], 0});
        descent[i] = vector_scale(atom_data->inverse_masses[i], atom_data->forces[i]);
    }
    constraints_correct_velocities(home->constraints, atoms->positions + home->first,
                                   descent + home->first);
    bool rigid = false;
    for (int i = home->first; i < end; i++) {
        if (atoms->group_sizes[i])
            rigid = false;
        for (int other = i + 1; rigid_length && other < i + atoms->group_sizes[i]; other++)
            rigid |= rigid_length[atoms->numbers[other]] > 0;
        atom_data->forces[i] = vector_scale(atom_data->masses[i], descent[i]);
        descent[i] = vector_scale(rigid ? NOMINAL_MASS : atom_data->masses[i], descent[i]);
    }
    /* The pressure is that of atoms at rest. */
    struct vector *direction = atoms->velocities + home->first;
    memcpy(worker->scratch, direction, home->count * sizeof *direction);
    memset(direction, 0, home->count * sizeof *direction);
    measure_groups(engine, home, worker, 0);
    memcpy(direction, worker->scratch, home->count * sizeof *direction);
}

static struct point evaluate(struct search *search, patch_job *place)
{
    struct engine *engine = search->engine;
    forces_publish(engine, place, search);
    measure_clear(engine);
    forces_evaluate(engine, &(struct evaluation){
                                .nonbonded = true,
                                .energies = true,
                                .virial = engine->layout.grid.periodic,
                                .weights = {1, 1, .has_mesh = engine->pme != NULL, .whole = true},
                                .then = find_descent,
                                .context = search,
                            });
    struct point point = {.sums = measure_rank(engine)};
    for (int i = 0; i < engine->atoms.count; i++) {
        struct vector force = engine->atom_data.forces[i];
        point.slope -= vector_dot(force, engine->atoms.velocities[i]);
        point.steepness += vector_dot(force, search->descent[i]);
        point.overlap += vector_dot(force, search->start_descent[i]);
    }
    collective_reduce(&point, sizeof point / sizeof(double), MPI_DOUBLE, MPI_SUM, engine->comm);
    point.energy = measure_potential(&point.sums);
    if (!measure_is_sound(engine, &point.sums) || !isfinite(point.energy + point.steepness))
        point.energy = INFINITY;
    return point;
}

/* Evaluates the atoms where they are, as they are arranged after a migration. */
static bool take_stock(struct search *search)
{
    struct engine *engine = search->engine;
    size_t count = engine->atoms.count;
    if (!search->start || count > search->room) {
        free(search->start);
        search->room = count + count / 8;
        search->start = allocate(search->room, 3 * sizeof *search->start);
        search->start_descent = search->start + search->room;
        search->descent = search->start_descent + search->room;
    }
    search->here = evaluate(search, NULL);
    engine_check_colvars(engine);
    return engine_check(engine);
}

/* direction = descent + memory direction, from the present point. */
static void start_line(struct search *search, double memory)
{
    struct atom_state *atoms = &search->engine->atoms;
    search->here.slope = memory * search->here.slope - search->here.steepness;
    double longest = 0;
    for (int i = 0; i < atoms->count; i++) {
        struct vector direction =
            vector_add_scaled(search->descent[i], memory, atoms->velocities[i]);
        longest = fmax(longest, vector_dot(direction, direction));
        atoms->velocities[i] = direction;
        search->start[i] = atoms->positions[i];
        search->start_descent[i] = search->descent[i];
    }
    collective_reduce(&longest, 1, MPI_DOUBLE, MPI_MAX, search->engine->comm);
    search->longest = sqrt(longest);
}

static struct point try_distance(struct search *search, double distance)
{
    struct engine *engine = search->engine;
    search->distance = distance;
    struct point point = evaluate(search, place_trial);
    engine->fault = (struct fault){0}; /* it only means that the trial went too far */
    if (engine->run.minimize_verbose)
        say_line("LINE MINIMIZER", "POSITION %g ENERGY %.10g GRADIENT %g", distance, point.energy,
                 point.slope);
    return point;
}

/* Goes on from a point that is lower than the start, by secants of the slope, to minLineGoal. */
static void refine_line(struct search *search, double start_slope, double furthest)
{
    double goal = -search->engine->run.line_goal * start_slope;
    double before = 0, slope_before = start_slope;
    for (int trial = 0; trial < MOST_TRIALS && fabs(search->here.slope) > goal; trial++) {
        double best = search->distance, slope = search->here.slope;
        double next = fmin(furthest, best - slope * (best - before) / (slope - slope_before));
        if (!(next > 0) || next == best)
            return;
        struct point point = try_distance(search, next);
        if (!(point.energy <= search->here.energy)) {
            search->here = try_distance(search, best);
            return;
        }
        search->here = point;
        before = best;
        slope_before = slope;
    }
}

/* Tries `distance` first. Returns false, back at the start, if no point was lower. */
static bool search_line(struct search *search, double distance)
{
    const struct point start = search->here;
    double furthest = LONGEST_MOVE / search->longest;
    for (int trial = 0; trial < MOST_TRIALS && start.slope < 0; trial++) {
        distance = fmin(distance, furthest);
        struct point point = try_distance(search, distance);
        bool lower = point.energy < start.energy;
        if (lower && (trial > 0 || fabs(point.slope) < -FLAT_ENOUGH * start.slope ||
                      (distance == furthest && point.slope < 0))) {
            search->here = point;
            if (search->engine->run.line_goal > 0)
                refine_line(search, start.slope, furthest);
            search->drift += search->distance * search->longest;
            return true;
        }
        /* Where the slope would be zero if it were linear. */
        double ratio = point.slope > start.slope ? start.slope / (start.slope - point.slope) : 4;
        distance *= isinf(point.energy) ? 0.1 : fmax(0.1, fmin(ratio, lower ? 4 : 0.5));
    }
    search->distance = 0;
    search->here = evaluate(search, place_trial);
    return false;
}

/* What one line search hands to the next. */
struct cg_state {
    double memory;
    double gain; /* distance times slope; 0 at a fresh start */
    bool stuck;  /* not even the steepest descent finds a lower energy */
};

static bool take_step(struct search *search, struct cg_state *cg)
{
    struct engine *engine = search->engine;
    bool drifted = search->drift > LONGEST_DRIFT, changing = added_depend_on_step(engine);
    if (drifted)
        search->drift = 0;
    if ((drifted && !migrate(engine)) || ((drifted || changing) && !take_stock(search)))
        return false;
    if (cg->memory * search->here.slope >= 0.9 * search->here.steepness)
        cg->memory = 0; /* the direction would hardly lead downhill */
    start_line(search, cg->memory);
    struct point start = search->here;
    double distance = cg->gain < 0 ? cg->gain / start.slope : FIRST_MOVE / search->longest;
    if (search_line(search, distance)) {
        const struct point *end = &search->here;
        cg->memory = fmax(0, (end->steepness - end->overlap) / start.steepness);
        cg->gain = search->distance * start.slope;
    } else {
        *cg = (struct cg_state){.stuck = cg->memory == 0 && cg->gain == 0 && !changing};
    }
    return isfinite(search->here.energy) || engine_check(engine); /* a script may have failed */
}

static void stop_atoms(struct atom_state *atoms)
{
    memset(atoms->velocities, 0, atoms->count * sizeof *atoms->velocities);
}

static bool report_step(struct search *search, struct output *output)
{
    struct engine *engine = search->engine;
    unsigned wanted = output ? output_wants(output, engine->step) : 0;
    if (wanted & NEED_ENERGIES) {
        struct energies energies =
            measure_energies(engine, &search->here.sums, engine->step, cell_volume(&engine->cell));
        output_energies(output, &energies);
    }
    if (!(wanted & NEED_ATOMS))
        return true;
    /* The files must not take the direction for velocities. */
    struct atom_state *atoms = &engine->atoms;
    memcpy(search->start, atoms->velocities, atoms->count * sizeof *search->start);
    stop_atoms(atoms);
    bool ok = engine_write_atoms(engine, output);
    memcpy(atoms->velocities, search->start, atoms->count * sizeof *search->start);
    return ok;
}

bool engine_minimize(struct engine *engine, const struct run_settings *settings, int64_t first_step,
                     int64_t steps, struct output *output)
{
    if (!engine_prepare(engine, settings, first_step))
        return false;
    stop_atoms(&engine->atoms);
    rescale_forget_window(engine);
    struct search search = {.engine = engine, .drift = engine->steps_in_place ? INFINITY : 0};
    struct cg_state cg = {0};
    bool ok = take_stock(&search) && report_step(&search, output) &&
              engine_write_biases(engine, output, steps == 0);
    struct stopwatch watch = report_start();
    while (ok && engine->step < first_step + steps) {
        engine_next_step(engine);
        ok = (cg.stuck || take_step(&search, &cg)) && report_step(&search, output) &&
             engine_write_biases(engine, output, engine->step == first_step + steps);
        if (ok && output)
            output_step_done(output, engine->step);
    }
    report_stop(engine, &watch, steps);
    stop_atoms(&engine->atoms);
    engine->steps_in_place += search.drift > 0;
    engine->minimized_in_place |= search.drift > 0;
    engine->has_minimized |= steps > 0;
    free(search.start);
    return ok;
}
