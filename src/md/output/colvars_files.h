/* The trajectory and state files of Colvars. Only rank 0 calls these. */
#ifndef MD_OUTPUT_COLVARS_FILES_H
#define MD_OUTPUT_COLVARS_FILES_H

#include "md/colvars/colvars.h"
#include "md/output/file.h"

/* Starts as all zeros. */
struct colvars_trajectory {
    FILE *file;
    struct path path;
};

/* Adds what the last evaluation has for NAME.colvars.traj. Another name starts another file. */
bool colvars_trajectory_write(struct colvars_trajectory *trajectory, const char *name,
                              struct colvars *colvars);
void colvars_trajectory_close(struct colvars_trajectory *trajectory);

/* Replaces NAME.colvars.state in one step, and keeps the old one with .old added to its name. */
bool colvars_state_write(const char *name, const struct colvars *colvars);

#endif
