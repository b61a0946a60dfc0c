/* The lines of the log that NAMD's users and their scripts know. Only rank 0 calls these. */
#ifndef MD_OUTPUT_LOG_H
#define MD_OUTPUT_LOG_H

#include "md/names.h"
#include "md/output/output.h"

/* Sums over steps, for TEMPAVG, PRESSAVG and GPRESSAVG. */
struct samples {
    int64_t count;
    double temperature, pressure, group_pressure;
};

void log_sample(struct samples *samples, const struct energies *energies);

void log_titles(const struct output_names *names, bool periodic);
void log_energies(const struct output_names *names, const struct energies *energies,
                  const struct samples *samples);
void log_pressure(const struct energies *energies);

#endif
