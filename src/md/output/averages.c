#include "md/output/averages.h"

/* The weight of a new sample in the smoothed excess. */
#define SMOOTHING (1.0 / 16)

static struct means values_of(const struct energies *energies)
{
    return (struct means){.total = energies_potential(energies) + energies->kinetic,
                          .temperature = energies->temperature,
                          .pressure = mean_diagonal(energies->pressure),
                          .group_pressure = mean_diagonal(energies->group_pressure)};
}

static void add_scaled(struct means *sum, double factor, struct means term)
{
    sum->total += factor * term.total;
    sum->temperature += factor * term.temperature;
    sum->pressure += factor * term.pressure;
    sum->group_pressure += factor * term.group_pressure;
}

static double excess_of(const struct energies *energies)
{
    return energies->half_step_kinetic - energies->kinetic;
}

void averages_begin_run(struct averages *averages, bool moving)
{
    averages->moving = moving;
    averages->count = 0;
    averages->sum = (struct means){0};
}

void averages_add(struct averages *averages, const struct energies *energies, bool smooth)
{
    if (!averages->has_excess)
        averages->excess = excess_of(energies);
    averages->has_excess = true;
    if (smooth)
        averages->excess += SMOOTHING * (excess_of(energies) - averages->excess);
    if (averages->moving)
        return;
    averages->count++;
    add_scaled(&averages->sum, 1, values_of(energies));
}

static struct means take_moving(struct averages *averages, const struct energies *energies)
{
    averages->window[averages->count++ % AVERAGES_WINDOW] = values_of(energies);
    int count = averages->count < AVERAGES_WINDOW ? (int)averages->count : AVERAGES_WINDOW;
    struct means means = {.moving = true};
    for (int i = 0; i < count; i++)
        add_scaled(&means, 1.0 / count, averages->window[i]);
    return means;
}

/* In a harmonic system, Verlet's steps conserve TOTAL - excess exactly. TOTAL3 adds to it 4/3 of
 * the excess's mean, which makes up the rest of the energy that they conserve in any system. */
struct means averages_take(struct averages *averages, const struct energies *energies)
{
    if (averages->moving)
        return take_moving(averages, energies);
    struct means means = {0};
    add_scaled(&means, 1 / (double)averages->count, averages->sum);
    means.total = values_of(energies).total - excess_of(energies) + 4 * averages->excess / 3;
    averages_begin_run(averages, false);
    return means;
}

void averages_add_pressure(struct pressure_sums *sums, const struct energies *energies)
{
    sums->count++;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            sums->atoms[i][j] += energies->pressure[i][j];
            sums->groups[i][j] += energies->group_pressure[i][j];
        }
}
