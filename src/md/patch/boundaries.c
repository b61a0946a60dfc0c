#include "md/patch/boundaries.h"

/* E = k (|away| - limit)^n beyond the limit. Adds the force, and returns the energy. */
static double push(const struct boundary_wall *wall, double limit, struct vector away,
                   struct vector *force)
{
    double squared = vector_dot(away, away);
    if (squared <= limit * limit)
        return 0;
    double distance = sqrt(squared), beyond = distance - limit, k = wall->k;
    for (int power = 1; power < wall->exponent; power++)
        k *= beyond;
    *force = vector_add_scaled(*force, -wall->exponent * k / distance, away);
    return k * beyond;
}

/* `axis` is a unit vector for a cylinder, and zero for a sphere. */
static void add_boundary(const struct engine *engine, const struct boundary_settings *boundary,
                         struct vector axis, struct local_patch *home, struct step_sums *sums)
{
    struct vector centre = vector_of(boundary->centre);
    for (int i = home->first; i < home->first + home->count; i++) {
        struct vector away =
            cell_nearest(&engine->cell, vector_subtract(engine->atoms.positions[i], centre));
        struct vector along = vector_multiply(axis, away), force = {0, 0, 0};
        for (int n = 0; n < 2 && boundary->walls[n].radius > 0; n++) {
            const struct boundary_wall *wall = &boundary->walls[n];
            sums->boundary += push(wall, wall->radius, vector_subtract(away, along), &force);
            sums->boundary += push(wall, wall->half_length, along, &force);
        }
        engine_add_external_force(engine, engine_force_of(engine, home, i),
                                  vector_add(centre, away), force, sums);
    }
}

void boundaries_add_forces(const struct engine *engine, struct local_patch *home,
                           struct step_sums *sums)
{
    const struct fixed_settings *fixed = &engine->fixed;
    int axis = fixed->cylinder.axis;
    if (fixed->sphere.on)
        add_boundary(engine, &fixed->sphere, (struct vector){0, 0, 0}, home, sums);
    if (fixed->cylinder.on)
        add_boundary(engine, &fixed->cylinder, (struct vector){axis == 0, axis == 1, axis == 2},
                     home, sums);
}
