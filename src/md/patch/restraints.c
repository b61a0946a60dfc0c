#include "md/patch/restraints.h"

#include "md/base/units.h"

/* E = k |d|^n, and F = -n k |d|^(n - 2) d. */
static void restrain(const struct engine *engine, struct local_patch *home, int index, double k,
                     struct vector anchor, struct step_sums *sums)
{
    const struct run_settings *run = &engine->run;
    struct vector axes = {run->constraint_axes[0], run->constraint_axes[1],
                          run->constraint_axes[2]};
    struct vector nearest =
        cell_nearest(&engine->cell, vector_subtract(engine->atoms.positions[index], anchor));
    struct vector away = vector_multiply(axes, nearest);
    double squared = vector_dot(away, away);
    for (int power = 2; power < run->constraint_exponent; power += 2)
        k *= squared;
    sums->boundary += k * squared;
    engine_add_external_force(engine, engine_force_of(engine, home, index),
                              vector_add(anchor, nearest),
                              vector_scale(-run->constraint_exponent * k, away), sums);
}

void restraints_add_forces(const struct engine *engine, struct local_patch *home,
                           struct step_sums *sums)
{
    const struct system *system = engine->system;
    if (!engine->run.restraints || !system->restraint_count)
        return;
    const struct anchor_motion *motion = &engine->fixed.anchors;
    struct vector pivot = vector_of(motion->pivot);
    double step = (double)engine->step,
           angle = motion->rotating ? DEGREE * motion->degrees * step : 0;
    double cosine = cos(angle), sine = sin(angle);
    for (int i = home->first; i < home->first + home->count; i++) {
        int index = system->restraint_of[engine->atoms.numbers[i]];
        if (index < 0)
            continue;
        const struct restraint *restraint = &system->restraints[index];
        struct vector anchor = vector_of(restraint->anchor);
        if (motion->moving)
            anchor = vector_add_scaled(anchor, step, vector_of(motion->velocity));
        if (motion->rotating)
            anchor = vector_add(pivot, vector_rotate(vector_subtract(anchor, pivot),
                                                     vector_of(motion->axis), cosine, sine));
        restrain(engine, home, i, restraint->k * engine->run.constraint_scaling, anchor, sums);
    }
}
