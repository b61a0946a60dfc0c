/* What the program calls around the engine's runs. */
#ifndef MD_OUTPUT_WRITER_H
#define MD_OUTPUT_WRITER_H

#include "md/names.h"
#include "md/output/output.h"
#include "md/system.h"

#include <mpi.h>

/* Rank 0 has `names`, and may change them between runs; the others pass NULL. Both they and
 * `system` must outlive the output. */
struct output *output_create(MPI_Comm comm, const struct system *system,
                             const struct output_names *names);
void output_destroy(struct output *output);

/* On one rank. Fails if a file that the settings call for could not be made, so that this is not
 * found only after hours of work. */
bool output_check_names(const struct output_names *names, const struct run_settings *settings);

/* Every rank calls these, and they communicate nothing. */
void output_begin_run(struct output *output, const struct settings *settings, int64_t first_step,
                      int64_t steps, bool minimizing);
void output_end_run(struct output *output);

/* Collective, and false on every rank if they fail. They write NAME.coor, NAME.vel and NAME.xsc as
 * one set, and NAME.force. Only rank 0 needs the name. */
bool output_state(struct output *output, const char *name, int64_t step,
                  const struct cell_settings *cell, const struct atom_reader *atoms);
bool output_forces(struct output *output, const char *name, const struct atom_reader *atoms);

#endif
