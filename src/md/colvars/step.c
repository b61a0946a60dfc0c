/* A step: from the sums to values, through the biases, and back by the chain rule. */
#include "md/colvars/bias.h"
#include "md/colvars/component.h"
#include "md/colvars/sums.h"

int64_t colvars_step(const struct colvars *colvars)
{
    return colvars->step;
}

bool colvars_is_moving(const struct colvars *colvars)
{
    for (size_t i = 0; i < colvars->biases.count; i++)
        if (colvars->biases.at[i].steps)
            return true;
    return false;
}

void colvars_set_timestep(struct colvars *colvars, double timestep)
{
    colvars->timestep = timestep;
}

static void end_step(struct colvars *colvars)
{
    for (size_t i = 0; i < colvars->variables.count; i++) {
        struct variable *variable = &colvars->variables.at[i];
        variable->previous_value = variable->value;
        variable->has_previous = variable->evaluated;
    }
    for (size_t i = 0; i < colvars->biases.count; i++)
        bias_end_step(colvars, &colvars->biases.at[i]);
    colvars->has_previous = colvars->evaluated;
    colvars->evaluated = false;
}

void colvars_next_step(struct colvars *colvars)
{
    end_step(colvars);
    colvars->step++;
}

void colvars_set_step(struct colvars *colvars, int64_t step)
{
    end_step(colvars);
    colvars->has_previous = false;
    colvars->step = colvars->start_step = step;
}

static void measure_variable(struct colvars *colvars, struct variable *variable,
                             const struct cell *cell)
{
    variable->value = variable->force = 0;
    variable->evaluated = true;
    for (int i = 0; i < variable->component_count; i++) {
        struct component *component = &colvars->components.at[variable->first_component + i];
        component->value = component_value(component, colvars->sets.at, cell);
        variable->value += component->coefficient * pow(component->value, component->exponent);
    }
    if (colvars->has_previous && variable->has_previous)
        variable->velocity =
            periodic_difference(variable->periodicity, variable->value, variable->previous_value) /
            colvars->timestep;
}

static void apply_force(struct colvars *colvars, const struct variable *variable,
                        const struct cell *cell, struct tensor *virial)
{
    for (int i = 0; i < variable->component_count; i++) {
        const struct component *component = &colvars->components.at[variable->first_component + i];
        if (variable->force == 0 || component->exponent == 0)
            continue;
        double derivative = component->coefficient * component->exponent *
                            pow(component->value, component->exponent - 1);
        component_add_slope(component, colvars->sets.at, cell, -variable->force * derivative,
                            virial);
    }
}

struct colvars_result colvars_evaluate(struct colvars *colvars, const double sums[],
                                       const struct cell *cell)
{
    struct colvars_result result = {0};
    sums_load(colvars, sums);
    for (size_t i = 0; i < colvars->variables.count; i++)
        measure_variable(colvars, &colvars->variables.at[i], cell);
    for (size_t i = 0; i < colvars->biases.count; i++) {
        bias_evaluate(colvars, &colvars->biases.at[i]);
        result.energy += colvars->biases.at[i].energy;
    }
    for (size_t i = 0; i < colvars->variables.count; i++)
        apply_force(colvars, &colvars->variables.at[i], cell, &result.virial);
    sums_add_virial(colvars, cell->origin, &result.virial);
    colvars->evaluated = true;
    return result;
}
