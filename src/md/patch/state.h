/* The state of a rank, which the folders above this one share. docs/internals/md-design.md
 * describes how they fit together. */
#ifndef MD_PATCH_STATE_H
#define MD_PATCH_STATE_H

#include "md/base/failure.h"
#include "md/base/timer.h"
#include "md/bonded/bonded.h"
#include "md/exchange/claims.h"
#include "md/exchange/exchange.h"
#include "md/nonbonded/nonbonded.h"
#include "md/patch/atoms.h"
#include "md/patch/fault.h"
#include "md/patch/grid.h"

#include <stdatomic.h>

/* What every rank knows of every patch and compute. */
struct layout {
    struct grid grid;
    int *homes;
    int64_t *populations;
    int *capacities; /* the atoms for which a patch's buffers have room */
    int *owners;     /* the rank of each compute */
};

enum task_kind { TASK_BONDED, TASK_NONBONDED, TASK_KINDS };

/* A patch as this rank sees it: at home, or as a proxy. Its arrays are in the kernels' order, with
 * x, y and z for each slot, and its index is that of its counter. */
struct local_patch {
    int id, count;
    struct vector origin;
    int32_t *atoms;
    float *positions; /* from the origin */
    /* With nonbondedFreq above 1, the nonbonded forces are a second layer after the bonded ones. */
    float *forces;
    struct nonbonded_patch *nonbonded;
    struct channel *channel; /* a home's positions, or a proxy's forces */
    int64_t expected;        /* its counter, once all that was sent to it has come */

    /* Where a home's positions go, or the one place where a proxy's forces go. */
    int destination_count;
    struct destination *destinations;

    /* At home only. */
    int first;    /* in the atom_state */
    float *inbox; /* where the proxies add their forces */
    struct constraint_set *constraints;
};

struct compute {
    int number;     /* as in grid_pair() */
    int patches[2]; /* the second is -1 for the pairs within the first */
    int peer;       /* the rank of this node with which it is pooled, as claims.h counts; or -1 */
    bool owned;     /* if not, this rank only stands in for the peer */
    struct vector step;
    struct nonbonded_compute *nonbonded;
    double seconds; /* since the last balancing */
};

/* This rank's part of the layout. Homes come first among the local patches. */
struct plan {
    int patch_count, home_count, compute_count;
    struct local_patch *patches;
    struct compute *computes;
    double (*offsets)[3]; /* each compute's step in the present cell */
    struct exchange *exchange;
};

/* Sums over a thread's or a rank's work, or over all of it. It holds nothing but doubles. */
struct step_sums {
    double bond, angle, dihedral, improper, cmap, electrostatic, van_der_waals, boundary, misc;
    double unlogged; /* constantForce's energy, which only the minimiser counts */
    struct tensor virial;
    double twice_kinetic;
    double window_kinetic;                    /* the sum of twice_kinetic over the rescale_window */
    struct vector momentum, angular_momentum; /* in amu, Å and fs */
    /* The sum of m v v, as the mean of the half steps before and after, and what the atoms' and the
     * groups' virials lack. */
    struct tensor kinetic, group_kinetic, atom_correction, group_correction;
    double faults, terms;
};

/* A thread's own memory. */
struct worker {
    _Alignas(64) struct step_sums sums;
    struct nonbonded_sums nonbonded_sums;
    struct bonded_sums bonded_sums;
    struct nonbonded_workspace *workspace;
    /* For each local patch. Thread 0 adds bonded forces to the local patch's own, and the others to
     * copies. */
    struct bonded_arrays *bonded_arrays;
    bool *touched;
    struct vector *scratch; /* room for any patch */
    size_t scratch_room;
    double window_kinetic; /* its part of that in the step_sums, which lasts from step to step */
    double idle_since;     /* the end of its last compute, or the start of the batch */
    _Alignas(64) atomic_int next_item; /* of its share, in engine_for_each */
};

struct balancer {
    int period, migrations_left;
    double seconds_before[PHASE_COUNT]; /* the timers when the measurement began */
    int moves;
    int64_t alternates;                     /* computes that this rank ran in their owners' place */
    double first_imbalance, last_imbalance; /* negative until measured */
};

/* The steps whose mean temperature rescaleFreq goes by. */
struct rescale_window {
    int64_t steps, last_step;
    double temperature; /* the mean, once the window is complete; 0 until then */
    bool counting;      /* the present step is new to it */
    double factor;      /* for the velocities of the present step */
};

struct engine {
    MPI_Comm comm;
    int rank, ranks, threads;
    const struct system *system;
    struct fixed_settings fixed;
    int64_t end_of_dynamics; /* the last step of the latest run */
    struct run_settings run;

    int64_t step;
    struct cell cell;
    struct vector strain_rate; /* the piston's, per fs */
    struct atom_state atoms, spare_atoms;
    struct atom_data atom_data;
    int64_t draws;
    bool positions_loaded;   /* since the last run */
    int64_t steps_in_place;  /* since the last migration */
    bool minimized_in_place; /* the same; that may have used up all the drift that is allowed */
    int64_t degrees_of_freedom;
    int64_t piston_bodies;
    int64_t terms; /* the bonded ones that this rank has */
    struct fault fault;
    char own_failure[sizeof failure]; /* of a script or a file, until engine_check() tells all ranks
                                       */
    struct rescale_window window;
    bool announced;
    bool has_minimized; /* since positions were loaded */
    double group_slack; /* how much wider the patches are for the migration groups of lone pairs */
    struct lj_tail {
        double energy, virial; /* times the volume; the virial is that of each axis */
    } lj_tail;

    struct layout layout;
    struct plan plan;
    struct schedule *schedule;
    struct worker *workers;
    struct balancer balancer;

    struct nonbonded *nonbonded;
    struct gpu *gpu;
    bool mesh_on_gpu;
    struct bonded *bonded;
    struct extra_bonds *extra_bonds; /* NULL without any */
    struct biases *biases;           /* NULL without SMD or Colvars */
    struct master *master;           /* NULL without tclForces */
    struct tcl_bc *tcl_bc;           /* NULL without tclBC */
    struct pme *pme;
    struct reduction *reduction;
    struct claims *claims; /* NULL if this rank pools no work */

    /* For the report: only what was spent on steps. */
    int64_t timed_steps;
    double wall, phase_seconds[PHASE_COUNT];
};

static inline int engine_layers(const struct engine *engine)
{
    return engine->fixed.nonbonded_period > 1 ? 2 : 1;
}

/* A lone pair has no inverse mass either, but goes where its hosts go. */
static inline bool engine_holds_atom(const struct engine *engine, int index)
{
    return engine->atom_data.inverse_masses[index] == 0 && engine->atom_data.masses[index] > 0;
}

static inline bool engine_omits_fixed(const struct engine *engine)
{
    return engine->run.fixed_atoms && !engine->run.fixed_atoms_forces;
}

static inline bool engine_has_fault(const struct engine *engine)
{
    return engine->fault.kind != FAULT_NONE || engine->own_failure[0];
}

/* Where a home's atom has its x, y and z among the forces of the local patch. */
static inline float *engine_force_of(const struct engine *engine, const struct local_patch *home,
                                     int index)
{
    return home->forces + 3 * engine->atom_data.slots[index];
}

static inline void force_add(float sum[3], struct vector force)
{
    sum[0] += (float)force.x;
    sum[1] += (float)force.y;
    sum[2] += (float)force.z;
}

/* For a force from outside the system, which acts at `place`. The piston stretches the atoms about
 * the cell's origin, and leaves anchors and walls where they are. */
static inline void engine_add_external_force(const struct engine *engine, float sum[3],
                                             struct vector place, struct vector force,
                                             struct step_sums *sums)
{
    tensor_add_outer(&sums->virial, 1, vector_subtract(place, engine->cell.origin), force);
    force_add(sum, force);
}

/* Runs a job for each item from 0 to count. A thread starts on the same share at every step, whose
 * data are then in its cache, and afterwards helps the others. */
typedef void item_job(struct engine *engine, int item, struct worker *worker, const void *context);
void engine_for_each(struct engine *engine, int count, item_job *job, const void *context);

/* A job for one home patch. Threads run it on different patches at once. */
typedef void patch_job(struct engine *engine, struct local_patch *home, struct worker *worker,
                       const void *context);
void engine_for_each_home(struct engine *engine, patch_job *job, const void *context);

/* Keeps `failure` for the next engine_check(), unless an earlier one is waiting. */
void engine_note_failure(struct engine *engine);

/* Collective. Returns false, with `failure` set, if any rank has met a fault or lost a term. */
bool engine_check(struct engine *engine);

#endif
