/* The cases of the benchmark "patterns". */
#ifndef BENCH_PATTERNS_H
#define BENCH_PATTERNS_H

#include <stdbool.h>

struct traffic;

struct pattern {
    const char *name;
    /* Collective. Returns whether the data came out right. NULL: the window is only made. */
    bool (*run_round)(const struct traffic *traffic);
    bool needs_wraith;
};

enum { PATTERN_COUNT = 6 };
extern const struct pattern patterns[PATTERN_COUNT];

#endif
