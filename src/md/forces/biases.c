#include "md/forces/biases.h"

#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { STEERING_SUMS = 3 };

/* An atom of this rank that some bias depends on. */
struct biased_atom {
    int index; /* in the atom_state */
    bool in_colvars;
    double steered_share; /* of the steered atoms' mass */
    float *force;
};

void biases_configure(struct engine *engine, struct colvars *colvars)
{
    if (!colvars && !engine->fixed.steering.on)
        return;
    if (!engine->biases)
        engine->biases = allocate(1, sizeof *engine->biases);
    struct biases *biases = engine->biases;
    biases->colvars = colvars;
    int count = STEERING_SUMS + (colvars ? colvars_sum_count(colvars) : 0);
    if (count != biases->sum_count) {
        reduction_destroy(biases->reduction);
        free(biases->sums);
        biases->sum_count = count;
        biases->sums = allocate(count, sizeof *biases->sums);
        biases->reduction = reduction_create(engine->comm, count);
    }
    biases_assign(engine);
}

void biases_destroy(struct biases *biases)
{
    if (!biases)
        return;
    reduction_destroy(biases->reduction);
    free(biases->sums);
    free(biases->own);
    free(biases);
}

void biases_assign(struct engine *engine)
{
    struct biases *biases = engine->biases;
    const struct system *system = engine->system;
    biases->own_count = 0;
    for (int patch = 0; patch < engine->plan.home_count; patch++) {
        const struct local_patch *home = &engine->plan.patches[patch];
        for (int i = home->first; i < home->first + home->count; i++) {
            int atom = engine->atoms.numbers[i];
            bool steered = system->steered_count && system->flags[atom] & ATOM_STEERED;
            bool in_colvars = biases->colvars && colvars_uses_atom(biases->colvars, atom);
            if (!steered && !in_colvars)
                continue;
            biases->own =
                reserve(biases->own, &biases->own_room, biases->own_count + 1, sizeof *biases->own);
            biases->own[biases->own_count++] = (struct biased_atom){
                i, in_colvars, steered ? system->mass[atom] / system->steered_mass : 0,
                engine_force_of(engine, home, i)};
        }
    }
}

void biases_start(struct engine *engine)
{
    struct biases *biases = engine->biases;
    timer_begin(PHASE_BONDED);
    memset(biases->sums, 0, biases->sum_count * sizeof *biases->sums);
    for (int i = 0; i < biases->own_count; i++) {
        const struct biased_atom *own = &biases->own[i];
        struct vector position = engine->atoms.positions[own->index];
        for (int axis = 0; axis < 3; axis++)
            biases->sums[axis] += own->steered_share * vector_at(position, axis);
        if (own->in_colvars)
            colvars_add_atom(biases->colvars, engine->atoms.numbers[own->index], position,
                             biases->sums + STEERING_SUMS);
    }
    timer_end();
    reduction_start(biases->reduction, biases->sums);
}

static void steer(const struct engine *engine, struct biases *biases, struct step_sums *sums)
{
    const struct steering_settings *steering = &engine->fixed.steering;
    struct vector centre = vector_of(biases->sums), direction = vector_of(steering->direction);
    struct vector way = vector_subtract(centre, vector_of(engine->system->steered_start));
    double along = vector_dot(way, direction), lag = steering->speed * (double)engine->step - along;
    struct vector across = vector_add_scaled(way, -along, direction);
    biases->steered_centre = centre;
    biases->steering_force = vector_add_scaled(vector_scale(steering->k * lag, direction),
                                               -steering->transverse_k, across);
    sums->misc +=
        (steering->k * lag * lag + steering->transverse_k * vector_dot(across, across)) / 2;
    tensor_add_outer(&sums->virial, 1, vector_subtract(centre, engine->cell.origin),
                     biases->steering_force);
}

bool biases_finish(struct engine *engine, bool wait)
{
    struct biases *biases = engine->biases;
    if (!reduction_finish(biases->reduction, wait, biases->sums))
        return false;
    timer_begin(PHASE_BONDED);
    /* Every rank has the whole energy and virial, and the first counts them. */
    struct step_sums uncounted = {0},
                     *sums = engine->rank == 0 ? &engine->workers->sums : &uncounted;
    if (engine->fixed.steering.on)
        steer(engine, biases, sums);
    if (biases->colvars) {
        struct colvars_result result =
            colvars_evaluate(biases->colvars, biases->sums + STEERING_SUMS, &engine->cell);
        sums->misc += result.energy;
        tensor_add_scaled(&sums->virial, 1, &result.virial);
    }
    for (int i = 0; i < biases->own_count; i++) {
        const struct biased_atom *own = &biases->own[i];
        struct vector force = vector_scale(own->steered_share, biases->steering_force);
        if (own->in_colvars)
            force =
                vector_add(force, colvars_force(biases->colvars, engine->atoms.numbers[own->index],
                                                engine->atoms.positions[own->index]));
        force_add(own->force, force);
    }
    timer_end();
    return true;
}
