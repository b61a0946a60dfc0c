/* Random numbers that are a function of the seed, their use, the step and the atom, so that they
 * depend neither on the number of ranks nor on where a run was restarted. */
#ifndef MD_RANDOM_H
#define MD_RANDOM_H

#include "md/base/vector.h"

#include <stdint.h>

enum random_use {
    RANDOM_VELOCITIES,
    RANDOM_THERMOSTAT,
    RANDOM_PISTON,
    RANDOM_DEMO,
    RANDOM_RESCALING,
};

/* Names the numbers of one use at one step. */
struct random_stream {
    uint32_t key[2];
    uint32_t step[2];
    uint32_t use;
};

struct random_stream random_stream(uint64_t seed, enum random_use use, int64_t step);

/* Philox4x32-10 (Salmon et al., SC 2011) of the counter {index, use, step}. */
void random_bits(const struct random_stream *stream, uint32_t index, uint32_t bits[4]);

/* Three numbers between 0 and 1, ends excluded. */
struct vector random_uniform(const struct random_stream *stream, uint32_t index);

/* Three numbers of mean 0 and variance 1. */
struct vector random_normal(const struct random_stream *stream, uint32_t index);

/* The sum of the squares of `count` normal numbers. It uses the indices from `first` on. */
double random_chi_squared(const struct random_stream *stream, uint32_t first, int64_t count);

/* The same as random_normal for each of `indices`, several times as fast. */
void random_normals(const struct random_stream *stream, int count, const int indices[],
                    struct vector normals[]);

#endif
