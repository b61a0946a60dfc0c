/* A whole configuration. As in Colvars, the global options are read first, then the variables, then
 * the biases by kind, which sets the order of the trajectory's columns. */
#include "md/base/failure.h"
#include "md/base/say.h"
#include "md/colvars/atom_files.h"
#include "md/colvars/options.h"
#include "md/colvars/read_bias.h"
#include "md/colvars/read_component.h"

#include <stdio.h>
#include <stdlib.h>

/* Of each. Names are looked up one by one. */
enum { MOST_SECTIONS = 10000 };

static void read_globals(struct colvars *colvars, struct section *top)
{
    option_whole(top, "colvarsTrajFrequency", 0, COLVARS_MOST_STEPS,
                 &colvars->trajectory_frequency);
    option_whole(top, "colvarsRestartFrequency", 0, COLVARS_MOST_STEPS,
                 &colvars->restart_frequency);
    const struct entry *entry = section_find(top, "units");
    if (entry && strcasecmp(entry->value, "real") != 0)
        problems_add(top->problems, entry->line, "units is '%.60s'. It must be real.",
                     entry->value);
    for (entry = NULL; (entry = section_next(top, "indexFile", entry));)
        if (!atom_file_index(entry->value, colvars))
            problems_add(top->problems, entry->line, "%s", failure);
    section_ignore(top,
                   "smp analysis logLevel colvarsTrajAppend debugGradientsStepSize "
                   "monitorEigenvalueCrossing eigenvalueCrossingThreshold scriptingAfterBiases");
    option_refuse_on(top, "scriptedColvarForces");
    option_refuse(top, "sourceTclFile", "No variable or force can be scripted.");
    option_refuse(top,
                  "abf abmd ALB histogram histogramRestraint linear metadynamics opes_metad "
                  "reweightaMD",
                  "The biases are harmonic and harmonicWalls.");
}

/* A sum is periodic if it adds or subtracts components of one period. */
static struct periodicity common_periodicity(const struct component components[], int count)
{
    for (int i = 0; i < count; i++)
        if (components[i].exponent != 1 || fabs(fabs(components[i].coefficient) - 1) > 1e-10 ||
            components[i].periodicity.period != components[0].periodicity.period)
            return (struct periodicity){0};
    return count ? components[0].periodicity : (struct periodicity){0};
}

static void refuse_other_methods(struct section *section)
{
    option_refuse_time_steps(section);
    option_refuse_on(section, "extendedLagrangian runAve corrFunc");
    if (option_refuse(section, "customFunction scriptedFunction",
                      "Components combine through componentCoeff and componentExp."))
        section_ignore(section, "period wrapAround");
    /* These matter only to the methods above, or to biases with grids. */
    section_ignore(
        section,
        "hardLowerBoundary hardUpperBoundary expandBoundaries subtractAppliedForce "
        "outputEnergy extendedFluctuation extendedTimeConstant extendedTemp extendedMass "
        "extendedLangevinDamping reflectingLowerBoundary reflectingUpperBoundary "
        "runAveLength runAveStride runAveOutputFile corrFuncWithColvar corrFuncType "
        "corrFuncOffset corrFuncLength corrFuncStride corrFuncNormalize corrFuncOutputFile "
        "customFunctionType scriptedFunctionType scriptedFunctionVectorSize");
}

static void read_variable(struct colvars *colvars, struct section *section)
{
    struct variable variable = {
        .first_component = colvars->components.count, .width = 1, .output_value = true};
    snprintf(variable.name, sizeof variable.name, "colvar%zu", colvars->variables.count + 1);
    option_name(section, "name", variable.name);
    if (model_find_variable(colvars, variable.name))
        problems_add(section->problems, section->line, "another colvar is named %s.",
                     variable.name);
    option_number(section, "width", POSITIVE, &variable.width);
    option_switch(section, "outputValue", &variable.output_value);
    option_switch(section, "outputVelocity", &variable.output_velocity);
    option_switch(section, "outputAppliedForce", &variable.output_force);
    option_switch(section, "outputTotalForce outputSystemForce", &variable.output_total_force);
    if (variable.output_total_force)
        say_warning("the total force on colvar %s is not computed. Its column holds nan.",
                    variable.name);
    refuse_other_methods(section);
    read_components(colvars, section);
    variable.component_count = colvars->components.count - variable.first_component;
    variable.periodicity = common_periodicity(colvars->components.at + variable.first_component,
                                              variable.component_count);
    *LIST_ADD(colvars->variables) = variable;
}

static bool has_room(struct section *top, const struct entry *entry, size_t count, const char *what)
{
    if (count < MOST_SECTIONS)
        return true;
    problems_add(top->problems, entry->line, "there are more than %d %s.", MOST_SECTIONS, what);
    return false;
}

static void read_biases(struct colvars *colvars, struct section *top, const char *keyword,
                        enum bias_kind kind)
{
    const struct entry *entry = NULL;
    while ((entry = section_next(top, keyword, entry)) &&
           has_room(top, entry, colvars->biases.count, "biases")) {
        struct section section = section_open(top, entry);
        read_bias(colvars, &section, kind);
        section_close(&section);
    }
}

static bool read_configuration(struct colvars *colvars, struct section top)
{
    const struct colvars before = *colvars;
    LIST(struct colvar_walls) all_walls = {0};
    read_globals(colvars, &top);
    const struct entry *entry = NULL;
    while ((entry = section_next(&top, "colvar", entry)) &&
           has_room(&top, entry, colvars->variables.count, "colvars")) {
        struct section section = section_open(&top, entry);
        struct colvar_walls walls = {.variable = colvars->variables.count};
        read_variable(colvars, &section);
        if (read_colvar_walls(&section, &walls))
            *LIST_ADD(all_walls) = walls;
        section_close(&section);
    }
    read_biases(colvars, &top, "harmonic", BIAS_HARMONIC);
    read_biases(colvars, &top, "harmonicWalls", BIAS_WALLS);
    for (size_t i = 0; i < all_walls.count; i++)
        add_colvar_walls(colvars, top.problems, &all_walls.at[i]);
    free(all_walls.at);
    section_ignore(&top, "colvar harmonic harmonicWalls");
    section_close(&top);

    if (!problems_finish(top.problems)) {
        model_roll_back(colvars, &before);
        return false;
    }
    model_index_atoms(colvars);
    colvars->columns_changed = true;
    return true;
}

bool colvars_read_file(struct colvars *colvars, const char *path,
                       const struct colvars_listener *listener)
{
    struct problems problems = {.path = path, .listener = listener};
    return read_configuration(colvars, section_from_file(&problems));
}

bool colvars_read_text(struct colvars *colvars, const char *name, const char *text,
                       const struct colvars_listener *listener)
{
    struct problems problems = {.path = name, .listener = listener};
    return read_configuration(colvars, section_from_text(&problems, text));
}
