/* The lines of the log that NAMD's users and their scripts know. Only rank 0 calls these. */
#ifndef MD_OUTPUT_LOG_H
#define MD_OUTPUT_LOG_H

#include "md/names.h"
#include "md/output/averages.h"
#include "md/system.h"

void log_titles(const struct output_names *names, const struct energies *energies,
                const struct means *means);
void log_energies(const struct output_names *names, const struct energies *energies,
                  const struct means *means);
void log_momenta(const struct energies *energies);
void log_steering(int64_t step, bool titles, struct vector centre, struct vector force);

/* The lines of averages are left out if `sums` is NULL. */
void log_pressure(const struct energies *energies, const struct pressure_sums *sums);

/* Prints the sizes of the system and the main settings. */
void log_describe(const struct system *system, const struct settings *settings,
                  const struct cell_settings *cell);

#endif
