/* Rank 0's part: it runs the configuration, reads the files that it names, and gives the orders. */
#ifndef MD_DIRECTOR_H
#define MD_DIRECTOR_H

#include "job.h"
#include "options.h"

/* Gives every order but ORDER_QUIT. */
bool director_run(struct job *job, const struct options *options, struct config *config);

#endif
