/* Rank 0's part: it runs the configuration, reads the files that it names, and gives the commands.
 */
#ifndef MD_DRIVER_H
#define MD_DRIVER_H

#include "job.h"
#include "options.h"

/* Gives every command but COMMAND_QUIT. */
bool driver_run(struct job *job, const struct options *options, struct config *config);

#endif
