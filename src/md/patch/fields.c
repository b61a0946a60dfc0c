#include "md/patch/fields.h"

#include "md/base/units.h"

static struct vector electric_field(const struct engine *engine)
{
    const struct run_settings *run = &engine->run;
    double turns = run->field_frequency * (double)engine->step * run->timestep / 1000;
    struct vector field =
        vector_scale(cos(DEGREE * (360 * turns - run->field_phase)), vector_of(run->field));
    if (!engine->fixed.field_normalized)
        return field;
    const struct vector *reciprocal = engine->cell.reciprocal;
    return (struct vector){vector_dot(reciprocal[0], field), vector_dot(reciprocal[1], field),
                           vector_dot(reciprocal[2], field)};
}

/* E = -q field . (r - origin). A normalized field is a voltage across the cell, whose energy does
 * not change as the cell stretches. */
static void add_electric_field(const struct engine *engine, struct local_patch *home,
                               struct step_sums *sums)
{
    struct vector field = electric_field(engine), origin = engine->cell.origin;
    for (int i = home->first; i < home->first + home->count; i++) {
        struct vector force = vector_scale(engine->atom_data.charges[i], field);
        struct vector position = engine->atoms.positions[i];
        sums->misc -= vector_dot(force, vector_subtract(position, origin));
        engine_add_external_force(engine, engine_force_of(engine, home, i),
                                  engine->fixed.field_normalized ? origin : position, force, sums);
    }
}

static void add_constant_forces(const struct engine *engine, struct local_patch *home,
                                struct step_sums *sums)
{
    for (int i = home->first; i < home->first + home->count; i++) {
        const double *given = engine->system->constant_forces[engine->atoms.numbers[i]];
        if (given[0] == 0 && given[1] == 0 && given[2] == 0)
            continue;
        struct vector force = vector_scale(engine->run.constant_force_scaling, vector_of(given));
        sums->unlogged -= vector_dot(force, engine->atoms.positions[i]);
        engine_add_external_force(engine, engine_force_of(engine, home, i),
                                  engine->atoms.positions[i], force, sums);
    }
}

void fields_add_forces(const struct engine *engine, struct local_patch *home,
                       struct step_sums *sums)
{
    if (engine->fixed.field)
        add_electric_field(engine, home, sums);
    if (engine->system->constant_forces)
        add_constant_forces(engine, home, sums);
}
