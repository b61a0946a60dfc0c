/* The engine's life, and its atoms on their way in and out. */
#include "md/engine/engine.h"

#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/random.h"
#include "md/base/say.h"
#include "md/base/threads.h"
#include "md/domain/layout.h"
#include "md/domain/plan.h"
#include "md/forces/biases.h"
#include "md/forces/extra_bonds.h"
#include "md/forces/master.h"
#include "md/forces/schedule.h"
#include "md/gpu/mesh.h"
#include "md/integrate/integrate.h"
#include "md/integrate/lj_tail.h"
#include "md/integrate/measure.h"
#include "md/integrate/rescale.h"
#include "md/pme/pme.h"

#include <limits.h>
#include <stdlib.h>

/* Collective. One thread unless more are asked for, because a rank usually has one core. OpenMP
 * counts the cores, since under OMP_PROC_BIND this thread's own affinity is narrower. */
static int start_threads(const struct fixed_settings *fixed, MPI_Comm comm)
{
    int wanted = fixed->threads, cores = omp_get_num_procs();
    if (wanted == 0)
        wanted = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : 1;
    omp_set_num_threads(fixed->cap_threads && cores < wanted ? cores : wanted);
    int fewest =
        cores < wanted && (fixed->cap_threads || omp_get_max_threads() > 1) ? cores : INT_MAX;
    collective_reduce(&fewest, 1, MPI_INT, MPI_MIN, comm);
    if (fewest < INT_MAX)
        say_warning("a rank may use only %d core%s, so %s %d threads%s. If Open MPI has bound it, "
                    "give wraith-run `-L --bind-to -L none` or `-L --map-by -L slot:pe=%d`. Under "
                    "Slurm, ask for `--cpus-per-task %d`.",
                    fewest, fewest == 1 ? "" : "s", fixed->cap_threads ? "it does not get" : "its",
                    wanted, fixed->cap_threads ? "" : " will slow each other down", wanted, wanted);
    return omp_get_max_threads();
}

static bool open_kernels(struct engine *engine, const struct gpu_affinity *affinity)
{
    char error[sizeof failure] = "";
    engine->nonbonded = nonbonded_create(engine->system, &engine->fixed, error, sizeof error);
    if (!engine->nonbonded)
        return fail("%s", error);
    for (int thread = 0; thread < engine->threads; thread++)
        engine->workers[thread].workspace = nonbonded_workspace_create(engine->nonbonded);
    engine->gpu = gpu_open(engine->system, &engine->fixed, affinity, error, sizeof error);
    return engine->gpu || !error[0] || fail("%s", error);
}

static void offload_mesh(struct engine *engine)
{
    char reason[256];
    engine->mesh_on_gpu =
        gpu_open_mesh(engine->gpu, engine->system, &engine->fixed, reason, sizeof reason);
    if (!engine->mesh_on_gpu && *reason)
        say_warning("PME stays on the CPU, which is slower: %s.", reason);
}

struct engine *engine_create(MPI_Comm comm, const struct system *system,
                             const struct settings *settings, const struct cell_settings *cell,
                             struct source *positions)
{
    struct engine *engine = allocate(1, sizeof *engine);
    *engine = (struct engine){.comm = comm,
                              .system = system,
                              .fixed = settings->fixed,
                              .run = settings->run,
                              .threads = start_threads(&settings->fixed, comm),
                              .balancer = {.first_imbalance = -1, .last_imbalance = -1}};
    MPI_Comm_rank(comm, &engine->rank);
    MPI_Comm_size(comm, &engine->ranks);
    engine->workers = allocate(engine->threads, sizeof *engine->workers);
    int neighbours, own;
    cpu_set_t *cores = collective_host_cores(comm, &neighbours, &own);
    bool ok = engine_set_cell(engine, cell) && exchange_choose(engine->fixed.exchange, comm) &&
              failure_agree(open_kernels(engine, &(struct gpu_affinity){own + 1, cores}), comm);
    free(cores);
    if (!ok) {
        engine_destroy(engine);
        return NULL;
    }
    int with_gpu = engine->gpu != NULL;
    collective_reduce(&with_gpu, 1, MPI_INT, MPI_SUM, comm);
    if (with_gpu > 0 && with_gpu < engine->ranks)
        say_warning("only %d of the %d ranks could take a GPU.", with_gpu, engine->ranks);
    /* A GPU's work for a step is fixed by its list, so none of it can be claimed. */
    if (engine->fixed.balance && engine->ranks > 1 && with_gpu == 0)
        engine->claims = claims_create(comm);

    engine->bonded = bonded_create(system, &engine->fixed);
    engine->extra_bonds = extra_bonds_create(system, comm);
    biases_configure(engine, NULL);
    engine->lj_tail = lj_tail_compute(system, &engine->fixed);
    if (engine->fixed.pme)
        engine->pme = pme_create(comm, &engine->fixed);
    if (engine->fixed.pme && engine->gpu && engine->ranks == 1)
        offload_mesh(engine);
    engine->reduction = reduction_create(comm, STEP_SUMS_DOUBLES);
    atoms_take_share(&engine->atoms, system, comm);
    engine_load(engine, FIELD_POSITION, positions);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    schedule_destroy(engine->schedule);
    plan_destroy(engine);
    layout_free(&engine->layout);
    atom_data_free(&engine->atom_data);
    atoms_free(&engine->spare_atoms);
    atoms_free(&engine->atoms);
    reduction_destroy(engine->reduction);
    claims_destroy(engine->claims);
    if (engine->pme)
        pme_destroy(engine->pme);
    master_destroy(engine->master);
    biases_destroy(engine->biases);
    extra_bonds_destroy(engine->extra_bonds);
    if (engine->bonded)
        bonded_destroy(engine->bonded);
    if (engine->gpu)
        gpu_close(engine->gpu);
    for (int thread = 0; thread < engine->threads; thread++) {
        if (engine->workers[thread].workspace)
            nonbonded_workspace_destroy(engine->workers[thread].workspace);
        free(engine->workers[thread].scratch);
    }
    if (engine->nonbonded)
        nonbonded_destroy(engine->nonbonded);
    free(engine->workers);
    free(engine);
}

void engine_set_colvars(struct engine *engine, struct colvars *colvars)
{
    biases_configure(engine, colvars);
}

void engine_set_scripts(struct engine *engine, struct tcl_forces *forces, struct tcl_bc *boundary)
{
    if (engine->fixed.tcl_forces)
        engine->master = master_create(engine, forces);
    engine->tcl_bc = boundary;
}

bool engine_set_cell(struct engine *engine, const struct cell_settings *cell)
{
    struct vector basis[3] = {{0}};
    for (int axis = 0; axis < 3 && cell->periodic; axis++)
        basis[axis] = vector_of(cell->basis[axis]);
    if (!cell_set(&engine->cell, basis, vector_of(cell->origin)))
        return false;
    engine->strain_rate = vector_of(cell->strain_rate);
    engine->positions_loaded = true; /* they lie in other patches now */
    return true;
}

bool engine_check_cell(const struct fixed_settings *fixed, const struct cell_settings *cell)
{
    struct engine trial = {.fixed = *fixed};
    return engine_set_cell(&trial, cell) && layout_check_cell(&trial);
}

void engine_cell(const struct engine *engine, struct cell_settings *cell)
{
    *cell = (struct cell_settings){.periodic = engine->cell.periodic[0]};
    for (int i = 0; i < 3; i++) {
        cell->origin[i] = vector_at(engine->cell.origin, i);
        cell->strain_rate[i] = vector_at(engine->strain_rate, i);
        for (int axis = 0; axis < 3; axis++)
            cell->basis[axis][i] = vector_at(cell_edge(&engine->cell, axis), i);
    }
}

void engine_load(struct engine *engine, enum atom_field field, struct source *source)
{
    struct atom_state *atoms = &engine->atoms;
    bool positions = field == FIELD_POSITION;
    rescale_forget_window(engine);
    atoms_scatter(atoms, positions ? atoms->positions : atoms->velocities, engine->system, source,
                  engine->comm);
    if (positions) {
        atoms_join_groups(atoms, &engine->cell);
        layout_fit_groups(engine);
        engine->positions_loaded = true;
        engine->has_minimized = false;
    } else if (!engine->fixed.com_motion) {
        integrate_stop_drift(engine);
    }
}

/* All zero before the first run. The caller frees them. */
static struct vector *forces_for_output(const struct engine *engine)
{
    const struct atom_data *atom_data = &engine->atom_data;
    struct vector *forces = allocate(engine->atoms.count, sizeof *forces);
    for (int i = 0; atom_data->whole_forces && i < engine->atoms.count; i++)
        if (atom_data->inverse_masses[i] > 0 || engine->run.fixed_force_output)
            forces[i] = atom_data->whole_forces[i];
    return forces;
}

void engine_fetch(void *context, enum atom_field field, int first, int count, double *values)
{
    struct engine *engine = context;
    const struct atom_state *atoms = &engine->atoms;
    struct vector *forces = field == FIELD_FORCE ? forces_for_output(engine) : NULL;
    const struct vector *from = field == FIELD_POSITION   ? atoms->positions
                                : field == FIELD_VELOCITY ? atoms->velocities
                                                          : forces;
    atoms_gather(atoms, from, first, count, values, engine->comm);
    free(forces);
}

void engine_draw_velocities(struct engine *engine, double temperature)
{
    struct atom_state *atoms = &engine->atoms;
    rescale_forget_window(engine);
    /* Negative steps, which no reassignment uses. */
    struct random_stream stream =
        random_stream(engine->fixed.seed, RANDOM_VELOCITIES, -++engine->draws);
    random_normals(&stream, atoms->count, atoms->numbers, atoms->velocities);
    for (int i = 0; i < atoms->count; i++) {
        double mass = engine->system->mass[atoms->numbers[i]];
        atoms->velocities[i] =
            integrate_thermal_velocity(atoms->velocities[i], temperature, mass > 0 ? 1 / mass : 0);
    }
    if (!engine->fixed.com_motion)
        integrate_stop_drift(engine);
}

void engine_scale_velocities(struct engine *engine, double factor)
{
    rescale_forget_window(engine);
    for (int i = 0; i < engine->atoms.count; i++)
        engine->atoms.velocities[i] = vector_scale(factor, engine->atoms.velocities[i]);
}
