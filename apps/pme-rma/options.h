/* The command line of wraith-md. */
#ifndef MD_OPTIONS_H
#define MD_OPTIONS_H

#include "md/config/configuration.h"

enum task { TASK_RUN, TASK_CHECK, TASK_PME_BENCH, TASK_HELP, TASK_KEYWORDS, TASK_VERSION };

/* A configuration's path, or a Tcl command from the command line. */
struct piece {
    bool is_file;
    char *text;
};

struct options {
    enum task task;
    const char *script; /* the first configuration; may be NULL with --demo */
    int piece_count;
    struct piece *pieces; /* in the order in which they are run */
    char **tcl_main;      /* the script of --tclmain and then its arguments, or NULL */
    int argument_count;
    int bench_repeats;
};

/* Options that are keywords, the demo and the choice of hardware go into `config`. Whatever the
 * result, the options must be freed. */
bool options_parse(int count, char **words, int ranks, struct options *options,
                   struct config *config);
void options_free(struct options *options);

/* Copies --threads to OMP_NUM_THREADS, from which Wraith learns at MPI_Init whether a core is left
 * for a ghost. Whatever is wrong is left for options_parse to report. */
void options_announce_threads(int count, char **words);

void options_print_help(void);
void options_print_keywords(void);

#endif
