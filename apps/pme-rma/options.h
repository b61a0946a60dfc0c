/* The command line of wraith-md. */
#ifndef MD_OPTIONS_H
#define MD_OPTIONS_H

#include "md/config/configuration.h"

enum task { TASK_RUN, TASK_CHECK, TASK_PME_BENCH, TASK_HELP, TASK_KEYWORDS, TASK_VERSION };

struct options {
    enum task task;
    const char *script; /* may be NULL with --demo */
    int bench_repeats;
};

/* Options that are keywords, the demo and the choice of hardware go into `config`. */
bool options_parse(int count, char **words, struct options *options, struct config *config);

/* Copies --threads to OMP_NUM_THREADS, from which Wraith learns at MPI_Init whether a core is left
 * for a ghost. Whatever is wrong is left for options_parse to report. */
void options_announce_threads(int count, char **words);

void options_print_help(void);
void options_print_keywords(void);

#endif
