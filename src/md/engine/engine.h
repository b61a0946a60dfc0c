/* The dynamics, as the program drives it. Every call is collective unless it says otherwise, and
 * one that returns false does so on all ranks, with `failure` set. */
#ifndef MD_ENGINE_H
#define MD_ENGINE_H

#include "md/output/output.h"
#include "md/readers/source.h"
#include "md/settings.h"
#include "md/system.h"

#include <mpi.h>

struct engine;
struct colvars;
struct tcl_bc;
struct tcl_forces;

/* Returns NULL on failure. `system` must outlive the engine, and the settings are copied. Only rank
 * 0 has a source. Velocities start at zero. */
struct engine *engine_create(MPI_Comm comm, const struct system *system,
                             const struct settings *settings, const struct cell_settings *cell,
                             struct source *positions);
void engine_destroy(struct engine *engine);

/* Every rank has its own copy, which must last until the next call. Call it after each change. */
void engine_set_colvars(struct engine *engine, struct colvars *colvars);

/* Once, before the first run. Rank 0 has the first if tclForces is on, and every rank has its own
 * second if tclBC is. Otherwise they are NULL. They must outlive the engine. */
void engine_set_scripts(struct engine *engine, struct tcl_forces *forces, struct tcl_bc *boundary);

/* Replaces the positions or the velocities. Velocities, loaded or drawn, lose their net momentum
 * unless COMmotion is on. */
void engine_load(struct engine *engine, enum atom_field field, struct source *source);

/* The draw depends on the seed and on how many came before it. */
void engine_draw_velocities(struct engine *engine, double temperature);
void engine_scale_velocities(struct engine *engine, double factor);

/* Take `steps` steps, which may be 0, after step `first_step`. They ask output_wants() about
 * `first_step` and every later step, and `output` may be NULL. Minimisation leaves the velocities
 * at zero. After a failure the atoms are not fit to be written. */
bool engine_run(struct engine *engine, const struct run_settings *settings, int64_t first_step,
                int64_t steps, struct output *output);
bool engine_minimize(struct engine *engine, const struct run_settings *settings, int64_t first_step,
                     int64_t steps, struct output *output);

/* As atom_reader.fetch, with the engine as `context`. Forces are those of the last step that was
 * run. */
void engine_fetch(void *context, enum atom_field field, int first, int count, double *values);

/* Local. */
void engine_cell(const struct engine *engine, struct cell_settings *cell);

/* Replaces the cell between runs, and leaves the atoms where they are. */
bool engine_set_cell(struct engine *engine, const struct cell_settings *cell);

/* Local, and needs no engine. Fails if the cell is too narrow for the cutoff. */
bool engine_check_cell(const struct fixed_settings *fixed, const struct cell_settings *cell);

/* Prints the time per phase of all steps so far. */
void engine_report(struct engine *engine);

/* Times `repeats` evaluations of PME, which must be on, and prints the result. */
bool engine_pme_bench(struct engine *engine, int repeats);

#endif
