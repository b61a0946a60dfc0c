/* The command line of wraith-ga-tensor. */
#ifndef TENSOR_OPTIONS_H
#define TENSOR_OPTIONS_H

#include <stdbool.h>

enum action { ACTION_CONTRACT, ACTION_HELP, ACTION_VERSION };

struct options {
    enum action action;
    const char *expression;
    int occupied, virtual, tile;
    int cores;        /* 0 for those that the job occupies */
    double seconds;   /* 0 for one whole contraction */
    const char *dump; /* a folder, or NULL */
    bool prefetch, verify, json, progress;
};

/* Returns false, with the reason in `failure`, for a wrong command line. */
bool options_parse(struct options *options, int argc, char **argv);

void options_print_help(void);

#endif
