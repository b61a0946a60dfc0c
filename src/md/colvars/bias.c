#include "md/colvars/bias.h"

static int64_t elapsed_steps(const struct colvars *colvars, const struct bias *bias)
{
    return colvars->step > bias->first_step ? colvars->step - bias->first_step : 0;
}

int bias_stage(const struct colvars *colvars, const struct bias *bias)
{
    int64_t stage = elapsed_steps(colvars, bias) / bias->steps;
    return stage < bias->stages ? stage : bias->stages;
}

static double current_lambda(const struct colvars *colvars, const struct bias *bias)
{
    if (bias->first_lambda >= 0)
        return colvars->lambdas.at[bias->first_lambda + bias_stage(colvars, bias)];
    double lambda = bias->stages ? (double)bias_stage(colvars, bias) / bias->stages
                                 : fmin(1, (double)elapsed_steps(colvars, bias) / bias->steps);
    return bias->decoupling ? 1 - lambda : lambda;
}

static void move_ramp(struct ramp *ramp, struct periodicity periodicity, double lambda)
{
    ramp->now = periodic_wrap(periodicity, (1 - lambda) * ramp->start + lambda * ramp->target);
}

static void move(struct colvars *colvars, struct bias *bias)
{
    if (!bias->steps)
        return;
    /* Between stages and after the end, a state file's centres and force constant hold. */
    int64_t elapsed = elapsed_steps(colvars, bias);
    bool due = bias->stages ? elapsed % bias->steps == 0 : elapsed <= bias->steps;
    double lambda = current_lambda(colvars, bias);
    if (bias->moves_k && due)
        move_ramp(&bias->k, (struct periodicity){0}, pow(lambda, bias->k_exponent));
    for (int i = 0; i < bias->term_count; i++) {
        struct bias_term *term = &colvars->terms.at[bias->first_term + i];
        struct periodicity periodicity = colvars->variables.at[term->variable].periodicity;
        if (bias->moves_centers && due)
            move_ramp(&term->center, periodicity, lambda);
        if (bias->moves_walls) {
            move_ramp(&term->lower, periodicity, lambda);
            move_ramp(&term->upper, periodicity, lambda);
        }
    }
}

void bias_start(struct colvars *colvars, struct bias *bias)
{
    bias->first_step = colvars->step;
    move(colvars, bias);
    bias_end_step(colvars, bias);
}

/* The centre or the wall that pulls on a variable, or NULL between the walls. On a circle only the
 * nearer wall can. */
static const struct ramp *find_anchor(const struct bias *bias, const struct bias_term *term,
                                      const struct variable *variable)
{
    if (bias->kind == BIAS_HARMONIC)
        return &term->center;
    double over_lower =
        periodic_difference(variable->periodicity, variable->value, term->lower.now);
    double over_upper =
        periodic_difference(variable->periodicity, variable->value, term->upper.now);
    bool lower = bias->has_lower, upper = bias->has_upper;
    if (variable->periodicity.period) {
        lower = fabs(over_lower) < fabs(over_upper);
        upper = !lower;
    }
    if (lower && over_lower < 0)
        return &term->lower;
    return upper && over_upper > 0 ? &term->upper : NULL;
}

void bias_evaluate(struct colvars *colvars, struct bias *bias)
{
    move(colvars, bias);
    double energy_per_k = 0, work = 0;
    for (int i = 0; i < bias->term_count; i++) {
        const struct bias_term *term = &colvars->terms.at[bias->first_term + i];
        struct variable *variable = &colvars->variables.at[term->variable];
        const struct ramp *anchor = find_anchor(bias, term, variable);
        if (!anchor)
            continue;
        double away = periodic_difference(variable->periodicity, variable->value, anchor->now);
        double scale = away > 0 ? bias->upper_scale : bias->lower_scale;
        double stiffness = scale / (variable->width * variable->width);
        double force = -bias->k.now * stiffness * away;
        energy_per_k += stiffness * away * away / 2;
        variable->force += force;
        work += force * periodic_difference(variable->periodicity, anchor->now, anchor->previous);
    }
    work += energy_per_k * (bias->k.now - bias->k.previous);
    bias->energy = bias->k.now * energy_per_k;
    bias->work = bias->previous_work + (colvars->has_previous ? work : 0);
}

void bias_end_step(struct colvars *colvars, struct bias *bias)
{
    bias->previous_work = bias->work;
    bias->k.previous = bias->k.now;
    for (int i = 0; i < bias->term_count; i++) {
        struct bias_term *term = &colvars->terms.at[bias->first_term + i];
        term->center.previous = term->center.now;
        term->lower.previous = term->lower.now;
        term->upper.previous = term->upper.now;
    }
}
