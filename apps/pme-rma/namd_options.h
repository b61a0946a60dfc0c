/* The options of NAMD's runtime, which start with a plus sign. */
#ifndef MD_NAMD_OPTIONS_H
#define MD_NAMD_OPTIONS_H

#include <stdbool.h>

/* Starts as all zeros. */
struct namd_options {
    int cores;   /* +p */
    int threads; /* +ppn */
};

/* Takes the option `word`, and its value from `*next` if it has one. */
bool namd_options_parse(const char *word, char ***next, char **end, struct namd_options *options);

/* For each rank; 0 if the options leave that open. */
int namd_options_threads(const struct namd_options *options, int ranks);

/* On every rank, before anything looks for a GPU: narrows CUDA_VISIBLE_DEVICES to those of
 * +devices. */
void namd_options_select_devices(int count, char **words);

#endif
