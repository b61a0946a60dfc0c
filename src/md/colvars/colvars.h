/* Restraints on collective variables, in the format of the Colvars library.
 *
 * Every variable is a function of a few sums over atoms, so no position leaves its home. A step is:
 *
 *   1. each rank calls colvars_add_atom() for its own atoms, on zeroed sums;
 *   2. the ranks add up their sums;
 *   3. each calls colvars_evaluate() with the total;
 *   4. each calls colvars_force() for its own atoms.
 *
 * Positions are the engine's own, which are never wrapped. Atoms are numbered from 0. */
#ifndef MD_COLVARS_COLVARS_H
#define MD_COLVARS_COLVARS_H

#include "md/base/cell.h"

#include <stddef.h>
#include <stdint.h>

struct colvars;

/* What a configuration may refer to. Its pointers must last until the last one has been read. */
struct colvars_system {
    int atom_count;
    const double *mass;
    /* Returns -1 if there is no such atom. NULL if atoms have no names. */
    int (*find_atom)(const void *context, const char *segment, long residue, const char *name);
    const void *context;
};

/* Hears of each problem of a file, as "file:line: cause". */
struct colvars_listener {
    void (*report)(void *context, const char *problem);
    void *context;
};

/* It has no variables, and is at step 0. */
struct colvars *colvars_create(const struct colvars_system *system);

/* Accepts NULL. */
void colvars_destroy(struct colvars *colvars);

/* These add to what has been read before. After a failure nothing has changed, `failure` holds the
 * first problem, and `listener`, which may be NULL, has heard of all. `name` is for messages. */
bool colvars_read_file(struct colvars *colvars, const char *path,
                       const struct colvars_listener *listener);
bool colvars_read_text(struct colvars *colvars, const char *name, const char *text,
                       const struct colvars_listener *listener);

/* Takes the step and the moving restraints from `prefix`.colvars.state, or else from the file
 * `prefix`. Fails like colvars_read_file(). */
bool colvars_read_state(struct colvars *colvars, const char *prefix,
                        const struct colvars_listener *listener);

/* Returns false, with `failure` set, if there is no bias of that name. */
bool colvars_delete_bias(struct colvars *colvars, const char *name);

/* A copy for other ranks, as bytes for free(). It can do all but read a configuration. */
void *colvars_pack(const struct colvars *colvars, size_t *size);
struct colvars *colvars_unpack(const void *bytes);

/* Colvars counts steps by itself, since a state file sets the count. A restraint starts to move at
 * the step at which its configuration is read. */
int64_t colvars_step(const struct colvars *colvars);
void colvars_set_step(struct colvars *colvars, int64_t step);
void colvars_next_step(struct colvars *colvars);

/* Whether any restraint has a target that it moves to. */
bool colvars_is_moving(const struct colvars *colvars);

/* In fs, for outputVelocity and the state file. It is 1 until then. */
void colvars_set_timestep(struct colvars *colvars, double timestep);

/* The atoms that the variables depend on, in ascending order. The next read ends the list's life.
 */
const int32_t *colvars_atoms(const struct colvars *colvars, int *count);
bool colvars_uses_atom(const struct colvars *colvars, int atom);

/* Three for each centre of mass, and 21 for each rmsd, gyration or fit. */
int colvars_sum_count(const struct colvars *colvars);

/* This and colvars_force() take any atom, and threads may call them at the same time. */
void colvars_add_atom(const struct colvars *colvars, int atom, struct vector position,
                      double sums[]);

/* Of the whole system, so only one rank is to count them. The virial is that of a stretch of the
 * atoms and the cell about its origin, which leaves dummy atoms and reference positions. */
struct colvars_result {
    double energy;
    struct tensor virial;
};

/* A step may be evaluated many times, as in a line search. The last time counts. */
struct colvars_result colvars_evaluate(struct colvars *colvars, const double sums[],
                                       const struct cell *cell);

/* `position` is the one that colvars_add_atom() was given. */
struct vector colvars_force(const struct colvars *colvars, int atom, struct vector position);

/* Call it after a run's first evaluation. Fails if a state file has just been read, and a variable
 * is more than half its width from its value there. */
bool colvars_check_restart(struct colvars *colvars);

/* At the last evaluation. Returns false, with `failure` set, if there is no such variable. */
bool colvars_value(const struct colvars *colvars, const char *name, double *value);

/* What the last evaluation adds to the .colvars.traj file, for free(), or NULL if nothing. The
 * columns' names come first if the file `is_new`, or if they have changed. */
char *colvars_trajectory_text(struct colvars *colvars, bool is_new);

/* The .colvars.state file after the last evaluation, for free(). */
char *colvars_state_text(const struct colvars *colvars);

/* Whether colvarsRestartFrequency asks for one now. Without that keyword a state goes with each of
 * the engine's restart sets, whose count of steps may differ from that of Colvars. */
bool colvars_state_is_due(const struct colvars *colvars, bool restart_is_due);

#endif
