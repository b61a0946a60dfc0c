/* The keywords of the forces that users add. */
#include "md/base/vector.h"
#include "md/config/validate.h"

#include <stdio.h>

/* The keywords of a wall are `name`, a letter or "exp", and the wall's number. */
static void validate_boundary(struct config *config, const char *name,
                              const struct boundary_settings *boundary, const char *letters)
{
    if (!boundary->on)
        return;
    char other[32];
    snprintf(other, sizeof other, "%sCenter", name);
    validate_needs(config, name, other);
    for (int wall = 0; wall < (boundary->walls[1].radius > 0 ? 2 : 1); wall++) {
        for (const char *letter = letters; *letter; letter++) {
            snprintf(other, sizeof other, "%s%c%d", name, *letter, wall + 1);
            validate_needs(config, name, other);
        }
        snprintf(other, sizeof other, "%sexp%d", name, wall + 1);
        if (boundary->walls[wall].exponent > MAX_RESTRAINT_EXPONENT)
            config_note(config, config_fail(config, other, "%s must be at most %d.", other,
                                            MAX_RESTRAINT_EXPONENT));
    }
}

static bool normalize(const struct config *config, const char *name, double direction[3])
{
    double length = vector_length(vector_of(direction));
    if (length == 0)
        return config_fail(config, name, "%s has no length, and so gives no direction.", name);
    for (int axis = 0; axis < 3; axis++)
        direction[axis] /= length;
    return true;
}

static bool validate_anchors(struct config *config)
{
    struct anchor_motion *motion = &config->settings.fixed.anchors;
    if (motion->moving && motion->rotating)
        return config_fail(config, "rotConstraints",
                           "movingConstraints and rotConstraints are both on. Turn one off.");
    if (motion->moving)
        return validate_needs(config, "movingConstraints", "movingConsVel");
    return !motion->rotating ||
           (validate_needs(config, "rotConstraints", "rotConsAxis rotConsPivot rotConsVel") &&
            normalize(config, "rotConsAxis", motion->axis));
}

static void validate_restraints(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    if (!run->restraints)
        return;
    if (run->constraint_exponent % 2 != 0 || run->constraint_exponent > MAX_RESTRAINT_EXPONENT)
        config_note(config,
                    config_fail(config, "consexp", "consexp %d must be even, and at most %d.",
                                run->constraint_exponent, MAX_RESTRAINT_EXPONENT));
    const bool *axes = config->selected_axes;
    for (int axis = 0; axis < 3; axis++)
        run->constraint_axes[axis] = !config->select_axes || axes[axis];
    if (config->select_axes && !(axes[0] || axes[1] || axes[2]))
        config_note(config, config_fail(config, "selectConstraints",
                                        "selectConstraints is on, so turn on selectConstrX, "
                                        "selectConstrY or selectConstrZ."));
    config_note(config, validate_anchors(config));
    if (!config->coordinates)
        validate_needs(config, "constraints", "consref conskfile");
}

void validate_forces(struct config *config)
{
    struct fixed_settings *fixed = &config->settings.fixed;
    validate_boundary(config, "sphericalBC", &fixed->sphere, "rk");
    validate_boundary(config, "cylindricalBC", &fixed->cylinder, "rlk");
    if (fixed->steering.on && validate_needs(config, "SMD", "SMDFile SMDk SMDVel SMDDir"))
        config_note(config, normalize(config, "SMDDir", fixed->steering.direction));
    if (fixed->field)
        validate_needs(config, "eFieldOn", "eField");
    if (fixed->field && fixed->field_normalized && !config->cell.periodic)
        config_note(config, config_fail(config, "eFieldNormalized",
                                        "eFieldNormalized needs a periodic cell."));
    if (fixed->tcl_forces)
        validate_needs(config, "tclForces", "tclForcesScript");
    if (config->tcl_bc)
        validate_needs(config, "tclBC", "tclBCScript");
    validate_restraints(config);
}

void validate_forces_for_run(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    int room = sizeof run->tcl_bc_arguments;
    if (config->tcl_bc && config->bc_arguments &&
        snprintf(run->tcl_bc_arguments, room, "%s", config->bc_arguments) >= room)
        config_note(config, config_fail(config, "tclBCArgs", "tclBCArgs is longer than %d bytes.",
                                        room - 1));
}
