/* The dynamics, as the program drives it. Every call is collective, and one that returns false
 * does so on all ranks with `failure` set. Units are those of base/units.h. */
#ifndef MD_ENGINE_H
#define MD_ENGINE_H

#include "md/base/cell.h"
#include "md/base/timer.h"

#include <mpi.h>
#include <stdint.h>

struct engine;
struct settings;
struct system;

/* What an ENERGY line needs; the same on every rank. */
struct engine_energies {
    int64_t step;
    bool minimising;
    double bond, angle, dihedral, improper, crossterm, electrostatic, van_der_waals;
    double boundary; /* harmonic restraints */
    double potential, kinetic, total;
    double total3; /* TOTAL with the leading error of the time step taken out */
    double temperature, volume;
    struct tensor pressure, group_pressure; /* bar; zero without a volume */
    /* Means over the steps that were measured since the last report. */
    double mean_temperature, mean_pressure, mean_group_pressure;
    double gradient; /* while minimising: the root mean square force, kcal/mol/Å */
};

/* Called on every rank, in the order of steps, for the first step of a run that follows a change
 * and for each multiple of outputEnergies. It may come some steps late, but before engine_run or
 * engine_minimise returns. It must not call the engine or communicate. */
typedef void engine_listener(void *context, const struct engine_energies *energies);

/* What an .xsc file holds. */
struct engine_state {
    int64_t step;
    struct cell cell;
    struct vector strain_rate; /* the piston's, along x, y and z, per fs */
};

/* Returns NULL on failure. `system` and `settings` must outlive the engine. Positions are then
 * needed; velocities are zero until they are put or drawn. */
struct engine *engine_create(const struct system *system, const struct settings *settings,
                             const struct engine_state *state, engine_listener *listener,
                             void *context, MPI_Comm comm);
void engine_destroy(struct engine *engine);

enum engine_field { ENGINE_POSITIONS, ENGINE_VELOCITIES, ENGINE_FORCES };

/* Move the atoms `first` to `first + count - 1` in or out; `values` is used on rank 0 only. Keep
 * ranges near ENGINE_RANGE atoms. Positions are never wrapped: an atom that was put outside the
 * cell, or that left it, comes out there. Forces can only be got, after engine_evaluate. */
enum { ENGINE_RANGE = 1 << 16 };
void engine_put(struct engine *engine, enum engine_field field, int first, int count,
                const struct vector values[]);
void engine_get(struct engine *engine, enum engine_field field, int first, int count,
                struct vector values[]);

/* Draws velocities, for `temperature` and `reinitvels`; multiplies them, for `rescalevels`. */
void engine_draw_velocities(struct engine *engine, double temperature);
void engine_scale_velocities(struct engine *engine, double factor);

/* Local. */
struct engine_state engine_state(const struct engine *engine);

/* For `firsttimestep` or a cell that a script sets between runs. */
void engine_set_state(struct engine *engine, const struct engine_state *state);

/* Call after a script changes `*settings`. The thermostat, piston, reassignment, restraint scale,
 * whether atoms are fixed or restrained, time step and output periods may change; the force field,
 * cutoffs, PME and rigidBonds may not. */
bool engine_settings_changed(struct engine *engine);

/* Advance by `steps`, which may be 0. A run that is cut into pieces, for output, takes the same
 * steps as a whole one. After a failure the atoms are not fit to be written. */
bool engine_run(struct engine *engine, int64_t steps);
bool engine_minimise(struct engine *engine, int64_t steps);

/* Finds the whole force on each atom at the present positions, less constraint forces. */
bool engine_evaluate(struct engine *engine);

/* How the work is divided, for the log. Local, and valid after the first run or evaluation. */
struct engine_layout {
    int patches[3], computes, threads;
    int64_t degrees_of_freedom;
    const char *kernel; /* the nonbonded kernel or device */
};
struct engine_layout engine_layout(const struct engine *engine);

/* Since the engine was made. Times are in seconds. */
struct engine_timing {
    int64_t steps;
    double wall;                                     /* inside engine_run and engine_minimise */
    double mean[PHASE_COUNT], greatest[PHASE_COUNT]; /* over ranks */
    double exposed;                                  /* mean of send, wait and collectives */
    /* The busiest rank's work over the mean, less 1: in the first and in the latest period that
     * the balancer measured. Negative if there was none. */
    double first_imbalance, last_imbalance;
    double greatest_memory, total_memory; /* peak resident bytes, of one rank and of all */
};
struct engine_timing engine_timing(struct engine *engine);

#endif
