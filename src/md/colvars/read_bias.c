#include "md/colvars/read_bias.h"

#include "md/base/say.h"
#include "md/colvars/bias.h"
#include "md/colvars/options.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_STAGES = 1000000000 };

static struct ramp fixed_at(double value)
{
    return (struct ramp){value, value, value, value};
}

static struct bias new_bias(struct colvars *colvars, enum bias_kind kind)
{
    struct bias bias = {.kind = kind,
                        .first_term = colvars->terms.count,
                        .lower_scale = 1,
                        .upper_scale = 1,
                        .first_lambda = -1,
                        .k_exponent = 1};
    snprintf(bias.name, sizeof bias.name, "%s%d", kind == BIAS_WALLS ? "harmonicwalls" : "harmonic",
             ++colvars->bias_counts[kind]);
    return bias;
}

static void add_bias(struct colvars *colvars, struct problems *problems, long line,
                     struct bias *bias)
{
    if (model_find_bias(colvars, bias->name))
        problems_add(problems, line, "another bias is named %s.", bias->name);
    if (problems->count == 0)
        bias_start(colvars, bias);
    *LIST_ADD(colvars->biases) = *bias;
}

/* A term's variable is -1 after a problem. */
static void read_variables(struct colvars *colvars, struct section *section, struct bias *bias)
{
    const struct entry *entry = section_require(section, "colvars");
    if (!entry)
        return;
    for (const char *rest = entry->value; *rest; bias->term_count++) {
        char name[COLVARS_NAME_SIZE + 1] = "";
        size_t length = strcspn(rest, " \n");
        memcpy(name, rest, length < COLVARS_NAME_SIZE ? length : COLVARS_NAME_SIZE);
        rest += length + strspn(rest + length, " \n");
        const struct variable *variable = model_find_variable(colvars, name);
        if (!variable)
            problems_add(section->problems, entry->line, "there is no colvar named '%s'.", name);
        LIST_ADD(colvars->terms)->variable = variable ? variable - colvars->variables.at : -1;
    }
    if (bias->term_count == 0)
        problems_add(section->problems, entry->line, "colvars needs the name of a colvar.");
}

/* A colvar that has been refused may be a vector, whose centre has several numbers. */
static bool has_plain_variables(const struct colvars *colvars, const struct bias *bias)
{
    for (int i = 0; i < bias->term_count; i++) {
        int variable = colvars->terms.at[bias->first_term + i].variable;
        if (variable < 0 || colvars->variables.at[variable].component_count == 0)
            return false;
    }
    return true;
}

/* Fills the ramp at `offset` in each term. Returns whether there is a start, and sets `moves` if
 * there is a target. */
static bool read_ramps(struct colvars *colvars, struct section *section, const struct bias *bias,
                       const char *keyword, const char *target_keyword, size_t offset, bool *moves)
{
    struct numbers starts, targets;
    int count = has_plain_variables(colvars, bias) ? bias->term_count : 0;
    const struct entry *start = option_numbers(section, keyword, count, &starts);
    const struct entry *target = option_numbers(section, target_keyword, count, &targets);
    for (int i = 0; starts.at && i < count; i++) {
        struct ramp ramp = fixed_at(starts.at[i]);
        if (targets.at)
            ramp.target = targets.at[i];
        memcpy((char *)&colvars->terms.at[bias->first_term + i] + offset, &ramp, sizeof ramp);
    }
    if (target && !start)
        problems_add(section->problems, target->line, "%s needs %s.", target_keyword, keyword);
    *moves |= target != NULL;
    free(starts.at);
    free(targets.at);
    return start;
}

static void check_walls(const struct colvars *colvars, struct problems *problems, long line,
                        const struct bias *bias)
{
    bool both = bias->has_lower && bias->has_upper;
    for (int i = 0; i < bias->term_count; i++) {
        const struct bias_term *term = &colvars->terms.at[bias->first_term + i];
        const struct variable *variable = &colvars->variables.at[term->variable];
        double gap =
            periodic_difference(variable->periodicity, term->upper.start, term->lower.start);
        if (!both && variable->periodicity.period)
            problems_add(problems, line, "%s is periodic, so it needs both walls.", variable->name);
        else if (both && (term->lower.start >= term->upper.start ||
                          term->lower.target >= term->upper.target))
            problems_add(problems, line, "the upper wall of %s must be above the lower one.",
                         variable->name);
        else if (both && fabs(gap) < 1e-6)
            problems_add(problems, line, "the two walls of %s are at the same place.",
                         variable->name);
    }
}

/* The constant that can move, and that state files hold, is the geometric mean of the two. */
static void set_wall_constants(struct bias *bias, double lower, double upper)
{
    lower = bias->has_lower ? lower : upper;
    upper = bias->has_upper ? upper : lower;
    double k = lower != upper && lower * upper > 0 ? sqrt(lower * upper) : fmax(lower, upper);
    bias->k = fixed_at(k);
    if (k > 0) {
        bias->lower_scale = lower / k;
        bias->upper_scale = upper / k;
    }
}

static void read_walls(struct colvars *colvars, struct section *section, struct bias *bias)
{
    bias->has_lower = read_ramps(colvars, section, bias, "lowerWalls", "targetLowerWalls",
                                 offsetof(struct bias_term, lower), &bias->moves_walls);
    bias->has_upper = read_ramps(colvars, section, bias, "upperWalls", "targetUpperWalls",
                                 offsetof(struct bias_term, upper), &bias->moves_walls);
    double lower = bias->k.start, upper = bias->k.start;
    option_number(section, "lowerWallConstant", NOT_NEGATIVE, &lower);
    option_number(section, "upperWallConstant", NOT_NEGATIVE, &upper);
    set_wall_constants(bias, lower, upper);
    if (!bias->has_lower && !bias->has_upper)
        problems_add(section->problems, section->line, "%s needs lowerWalls or upperWalls.",
                     section->name);
}

static void read_centers(struct colvars *colvars, struct section *section, struct bias *bias)
{
    if (!read_ramps(colvars, section, bias, "centers", "targetCenters",
                    offsetof(struct bias_term, center), &bias->moves_centers) &&
        !bias->moves_centers)
        problems_add(section->problems, section->line, "%s needs centers.", section->name);
    option_switch(section, "outputCenters", &bias->output_centers);
}

static void read_target_constant(struct section *section, struct bias *bias)
{
    option_switch(section, "decoupling", &bias->decoupling);
    const struct entry *target =
        option_number(section, "targetForceConstant", NOT_NEGATIVE, &bias->k.target);
    option_number(section, "lambdaExponent targetForceExponent", POSITIVE, &bias->k_exponent);
    bias->moves_k = target || bias->decoupling;
    if (bias->decoupling)
        bias->k.start = 0;
    if (target && bias->decoupling)
        problems_add(section->problems, target->line,
                     "targetForceConstant and decoupling exclude each other.");
    if (bias->moves_k && bias->moves_centers)
        problems_add(section->problems, section->line,
                     "a bias can move its centers or its force constant, but not both.");
}

static void read_lambdas(struct colvars *colvars, struct section *section, struct bias *bias)
{
    struct numbers lambdas;
    const struct entry *entry = option_numbers(section, "lambdaSchedule", 0, &lambdas);
    if (!lambdas.at)
        return;
    bool good = lambdas.count > 1;
    bias->first_lambda = colvars->lambdas.count;
    for (size_t i = 0; i < lambdas.count; i++) {
        *LIST_ADD(colvars->lambdas) = lambdas.at[i];
        good &= lambdas.at[i] >= 0 && lambdas.at[i] <= 1;
    }
    if (!good)
        problems_add(section->problems, entry->line,
                     "lambdaSchedule needs at least two numbers, from 0 to 1.");
    if (bias->stages || !bias->moves_k)
        problems_add(section->problems, entry->line,
                     "lambdaSchedule is for a moving force constant without targetNumStages.");
    bias->stages = lambdas.count - 1;
    free(lambdas.at);
}

static void read_schedule(struct colvars *colvars, struct section *section, struct bias *bias)
{
    if (!bias->moves_centers && !bias->moves_walls && !bias->moves_k) {
        section_ignore(section,
                       "targetNumSteps targetNumStages lambdaSchedule outputAccumulatedWork");
        return;
    }
    int64_t stages = 0;
    if (!option_whole(section, "targetNumSteps", 1, COLVARS_MOST_STEPS, &bias->steps))
        problems_add(section->problems, section->line, "a moving bias needs targetNumSteps.");
    option_whole(section, "targetNumStages", 0, MOST_STAGES, &stages);
    bias->stages = stages;
    read_lambdas(colvars, section, bias);
    const struct entry *work = option_switch(section, "outputAccumulatedWork", &bias->output_work);
    if (work && bias->output_work && stages)
        problems_add(section->problems, work->line,
                     "outputAccumulatedWork and targetNumStages exclude each other.");
    if (bias->stages && bias->moves_k)
        say_warning("%s changes its force constant in stages, but dA/dlambda is not computed.",
                    bias->name);
    /* Colvars has no column for the work of walls that only shift. */
    bias->output_work &= bias->moves_centers || bias->moves_k;
}

void read_bias(struct colvars *colvars, struct section *section, enum bias_kind kind)
{
    int problems = section->problems->count;
    struct bias bias = new_bias(colvars, kind);
    double k = 1;
    option_name(section, "name", bias.name);
    read_variables(colvars, section, &bias);
    option_number(section, "forceConstant", NOT_NEGATIVE, &k);
    bias.k = fixed_at(k);
    (kind == BIAS_WALLS ? read_walls : read_centers)(colvars, section, &bias);
    if (kind == BIAS_WALLS && section->problems->count == problems)
        check_walls(colvars, section->problems, section->line, &bias);
    read_target_constant(section, &bias);
    read_schedule(colvars, section, &bias);
    option_switch(section, "outputEnergy", &bias.output_energy);
    option_refuse_time_steps(section);
    option_refuse_on(section, "writeTIPMF writeTISamples scaledBiasingForce");
    section_ignore(section, "outputFreq stepZeroData bypassExtendedLagrangian targetEquilSteps "
                            "scaledBiasingForceFactorsGrid");
    add_bias(colvars, section->problems, section->line, &bias);
}

/* Older versions of Colvars put a wall at the boundary unless told otherwise. */
static bool read_colvar_wall(struct section *colvar, const char *side, double *place, double *k)
{
    char boundary[32], wall[32], constant[32];
    snprintf(boundary, sizeof boundary, "%sBoundary", side);
    snprintf(wall, sizeof wall, "%sWall", side);
    snprintf(constant, sizeof constant, "%sWallConstant", side);
    const struct entry *has_boundary = option_number(colvar, boundary, ANY_SIGN, place);
    const struct entry *has_wall = option_number(colvar, wall, ANY_SIGN, place);
    const struct entry *has_constant = option_number(colvar, constant, NOT_NEGATIVE, k);
    if (has_wall && !has_constant)
        problems_add(colvar->problems, has_wall->line, "%s needs %s.", wall, constant);
    if (has_constant && *k > 0 && !has_wall && !has_boundary)
        problems_add(colvar->problems, has_constant->line, "%s needs %s.", constant, wall);
    return has_constant && (has_wall || has_boundary);
}

bool read_colvar_walls(struct section *colvar, struct colvar_walls *walls)
{
    walls->line = colvar->line;
    walls->has_lower = read_colvar_wall(colvar, "lower", &walls->lower, &walls->lower_k);
    walls->has_upper = read_colvar_wall(colvar, "upper", &walls->upper, &walls->upper_k);
    return (walls->has_lower && walls->lower_k > 0) || (walls->has_upper && walls->upper_k > 0);
}

void add_colvar_walls(struct colvars *colvars, struct problems *problems,
                      const struct colvar_walls *walls)
{
    const struct variable *variable = &colvars->variables.at[walls->variable];
    struct bias bias = new_bias(colvars, BIAS_WALLS);
    snprintf(bias.name, sizeof bias.name, "%.*sw", COLVARS_NAME_SIZE - 2, variable->name);
    bias.has_lower = walls->has_lower;
    bias.has_upper = walls->has_upper;
    bias.term_count = 1;
    *LIST_ADD(colvars->terms) = (struct bias_term){walls->variable, .lower = fixed_at(walls->lower),
                                                   .upper = fixed_at(walls->upper)};
    /* These constants are per unit of the variable, not per width. */
    double square = variable->width * variable->width;
    set_wall_constants(&bias, walls->lower_k * square, walls->upper_k * square);
    check_walls(colvars, problems, walls->line, &bias);
    add_bias(colvars, problems, walls->line, &bias);
}
