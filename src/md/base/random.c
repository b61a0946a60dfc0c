#include "md/base/random.h"

#include <string.h>

/* Numbers are made a batch at a time, in loops without branches that the compiler vectorises. */
enum { BATCH = 16 };

struct random_stream random_stream(uint64_t seed, enum random_use use, int64_t step)
{
    return (struct random_stream){
        .key = {(uint32_t)seed, (uint32_t)(seed >> 32)},
        .step = {(uint32_t)step, (uint32_t)((uint64_t)step >> 32)},
        .use = use,
    };
}

static inline void philox_round(uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d,
                                const struct random_stream *stream, uint32_t round)
{
    uint64_t first = (uint64_t)0xD2511F53U * *a, second = (uint64_t)0xCD9E8D57U * *c;
    *a = (uint32_t)(second >> 32) ^ *b ^ (stream->key[0] + round * 0x9E3779B9U);
    *b = (uint32_t)second;
    *c = (uint32_t)(first >> 32) ^ *d ^ (stream->key[1] + round * 0xBB67AE85U);
    *d = (uint32_t)first;
}

void random_bits(const struct random_stream *stream, uint32_t index, uint32_t bits[4])
{
    bits[0] = index;
    bits[1] = stream->use;
    bits[2] = stream->step[0];
    bits[3] = stream->step[1];
    for (uint32_t round = 0; round < 10; round++)
        philox_round(&bits[0], &bits[1], &bits[2], &bits[3], stream, round);
}

struct vector random_uniform(const struct random_stream *stream, uint32_t index)
{
    uint32_t bits[4];
    random_bits(stream, index, bits);
    return (struct vector){(bits[0] + 0.5) * 0x1p-32, (bits[1] + 0.5) * 0x1p-32,
                           (bits[2] + 0.5) * 0x1p-32};
}

/* -2 ln u for a uniform u in (0, 1]. With u = m 2^e and m near 1, ln m = 2 atanh((m-1)/(m+1)). */
static inline float squared_radius(uint32_t bits)
{
    float u = ((float)(int32_t)(bits >> 1) + 0.5F) * 0x1p-31F, mantissa;
    int32_t word;
    memcpy(&word, &u, sizeof word);
    int32_t exponent = (word - 0x3F3504F3) >> 23; /* the bits of sqrt(1/2) */
    word -= exponent * (1 << 23);
    memcpy(&mantissa, &word, sizeof word);
    float s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    float log = 2 * s * (1 + s2 * (1.F / 3 + s2 * (1.F / 5 + s2 * (1.F / 7 + s2 * (1.F / 9)))));
    return fabsf(2 * (log + (float)exponent * (float)M_LN2));
}

/* A uniform direction: Taylor series on the right half of the circle, and a bit for the side. */
static inline void direction(uint32_t bits, float *cosine, float *sine)
{
    float t = (float)(int32_t)bits * (float)(M_PI * 0x1p-32), t2 = t * t;
    float side = 1 - 2 * (float)(int32_t)(bits & 1);
    *sine = t * (1 - t2 * (1.F / 6) *
                         (1 - t2 * (1.F / 20) *
                                  (1 - t2 * (1.F / 42) * (1 - t2 * (1.F / 72) * (1 - t2 / 110)))));
    *cosine =
        side *
        (1 - t2 * 0.5F *
                 (1 - t2 * (1.F / 12) *
                          (1 - t2 * (1.F / 30) * (1 - t2 * (1.F / 56) * (1 - t2 * (1.F / 90))))));
}

/* Box and Muller's transform, in single precision. */
void random_normals(const struct random_stream *stream, int count, const int indices[],
                    struct vector normals[])
{
    for (int first = 0; first < count; first += BATCH) {
        int size = count - first < BATCH ? count - first : BATCH;
        uint32_t a[BATCH], b[BATCH], c[BATCH], d[BATCH];
        for (int i = 0; i < BATCH; i++) {
            a[i] = i < size ? (uint32_t)indices[first + i] : 0;
            b[i] = stream->use;
            c[i] = stream->step[0];
            d[i] = stream->step[1];
        }
        for (uint32_t round = 0; round < 10; round++)
            for (int i = 0; i < BATCH; i++)
                philox_round(&a[i], &b[i], &c[i], &d[i], stream, round);
        float x[BATCH], y[BATCH], z[BATCH];
        for (int i = 0; i < BATCH; i++) {
            float radius = sqrtf(squared_radius(a[i])), unused;
            direction(b[i], &x[i], &y[i]);
            direction(d[i], &unused, &z[i]);
            x[i] *= radius;
            y[i] *= radius;
            z[i] *= sqrtf(squared_radius(c[i]));
        }
        for (int i = 0; i < size; i++)
            normals[first + i] = (struct vector){x[i], y[i], z[i]};
    }
}

struct vector random_normal(const struct random_stream *stream, uint32_t index)
{
    struct vector normal;
    random_normals(stream, 1, &(int){(int)index}, &normal);
    return normal;
}

/* Twice a gamma variate of shape count / 2 (Marsaglia and Tsang, ACM Trans. Math. Softw. 26, 363),
 * which needs a shape of at least 1. */
double random_chi_squared(const struct random_stream *stream, uint32_t first, int64_t count)
{
    if (count < 2)
        return count == 1 ? pow(random_normal(stream, first).x, 2) : 0;
    double d = (double)count / 2 - 1.0 / 3;
    for (uint32_t index = first;; index += 2) {
        double x = random_normal(stream, index).x, v = pow(1 + x / sqrt(9 * d), 3);
        if (v > 0 && log(random_uniform(stream, index + 1).x) < x * x / 2 + d * (1 - v + log(v)))
            return 2 * d * v;
    }
}
