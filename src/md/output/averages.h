/* The log's columns that depend on earlier steps. Only rank 0 keeps them. */
#ifndef MD_OUTPUT_AVERAGES_H
#define MD_OUTPUT_AVERAGES_H

#include "md/output/output.h"

/* The lines that a moving average covers. */
#define AVERAGES_WINDOW 20

/* TOTAL3, TEMPAVG, PRESSAVG and GPRESSAVG. If they are `moving`, the first is TOTALAVG. */
struct means {
    double total, temperature, pressure, group_pressure;
    bool moving;
};

/* Starts as all zeros. */
struct averages {
    bool moving;
    int64_t count; /* of the samples since the last line, or if `moving`, of the run's lines */
    struct means sum, window[AVERAGES_WINDOW];
    bool has_excess;
    double excess; /* the smoothed excess of the half steps' kinetic energy, kept across runs */
};

void averages_begin_run(struct averages *averages, bool moving);

/* For each step that is sampled. Only with `smooth` does it enter TOTAL3's memory. */
void averages_add(struct averages *averages, const struct energies *energies, bool smooth);

/* For a step that is printed, after averages_add(). */
struct means averages_take(struct averages *averages, const struct energies *energies);

/* Over the samples since the last PRESSURE line. Starts as all zeros. */
struct pressure_sums {
    int64_t count;
    double atoms[3][3], groups[3][3];
};

void averages_add_pressure(struct pressure_sums *sums, const struct energies *energies);

#endif
