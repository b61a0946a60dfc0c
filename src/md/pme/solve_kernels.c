/* The loops between PME's Fourier transforms. */
#include "md/lanes/lanes.h"
#include "md/pme/kernels.h"

LANES_INLINE void move_rows(struct rows to, struct rows from, int count, int length, bool add)
{
    for (int row = 0; row < count; row++, to.at += to.step, from.at += from.step) {
        int i = 0;
        for (; i + 8 <= length; i += 8) {
            floats8 values = FLOATS8_AT(from.at + i);
            if (add)
                values += FLOATS8_AT(to.at + i);
            FLOATS8_AT(to.at + i) = values;
        }
        if (length & 4) {
            floats4 values = FLOATS4_AT(from.at + i);
            if (add)
                values += FLOATS4_AT(to.at + i);
            FLOATS4_AT(to.at + i) = values;
            i += 4;
        }
        UNROLLED
        for (int last = 0; last < 3; last++)
            if (last < (length & 3))
                to.at[i + last] = add ? to.at[i + last] + from.at[i + last] : from.at[i + last];
    }
}

static void add_rows(struct rows to, struct rows from, int count, int length)
{
    move_rows(to, from, count, length, true);
}

static void copy_rows(struct rows to, struct rows from, int count, int length)
{
    move_rows(to, from, count, length, false);
}

/* Four complex numbers, times -i. */
LANES_INLINE floats8 turned_back(floats8 a)
{
    return SHUFFLE8(a, a, 1, 0, 3, 2, 5, 4, 7, 6) * (floats8){1, -1, 1, -1, 1, -1, 1, -1};
}

static void turn_rows(float *rows, int count, int length, const float *factors)
{
    for (int row = 0; row < count; row++, factors += 2, rows += 2 * (size_t)length) {
        float cosine = factors[0], sine = factors[1];
        if (cosine == 1 && sine == 0)
            continue;
        floats8 sines = sine * (floats8){-1, 1, -1, 1, -1, 1, -1, 1};
        for (int i = 0; i < 2 * length; i += 8) {
            floats8 a = FLOATS8_AT(rows + i);
            FLOATS8_AT(rows + i) = a * cosine + SHUFFLE8(a, a, 1, 0, 3, 2, 5, 4, 7, 6) * sines;
        }
    }
}

struct parts {
    floats8 real, imaginary;
};

LANES_INLINE struct parts load_parts(const float *at)
{
    floats8 even = floats_join(FLOATS4_AT(at), FLOATS4_AT(at + 8));
    floats8 odd = floats_join(FLOATS4_AT(at + 4), FLOATS4_AT(at + 12));
    return (struct parts){SHUFFLE8(even, odd, 0, 2, 8, 10, 4, 6, 12, 14),
                          SHUFFLE8(even, odd, 1, 3, 9, 11, 5, 7, 13, 15)};
}

/* For C = A + i B, the transform of real columns a and b, C(k) + C(-k) holds the real parts of 2 A
 * and 2 B, and -i (C(k) - C(-k)) their imaginary parts. */
static void split(float *row, const float *plus, const float *minus, int length)
{
    for (int i = 0; i < length; i += 8, row += 16) {
        floats8 real = FLOATS8_AT(plus + i) + FLOATS8_AT(minus + i);
        floats8 imaginary = turned_back(FLOATS8_AT(plus + i) - FLOATS8_AT(minus + i));
        FLOATS8_AT(row) = SHUFFLE8(real, imaginary, 0, 8, 1, 9, 2, 10, 3, 11);
        FLOATS8_AT(row + 8) = SHUFFLE8(real, imaginary, 4, 12, 5, 13, 6, 14, 7, 15);
    }
}

static void merge(const float *row, float *plus, float *minus, int length)
{
    for (int i = 0; i < length; i += 8, row += 16) {
        struct parts parts = load_parts(row);
        floats8 odd = plus == minus ? (floats8){0} : turned_back(parts.imaginary);
        FLOATS8_AT(plus + i) = parts.real - odd;
        FLOATS8_AT(minus + i) = parts.real + odd;
    }
}

/* exp(-x) = 2^-n exp(-r) for 0 <= x < PME_FADED, with |r| <= ln(2) / 2 in a Taylor series. */
LANES_INLINE floats8 fade(floats8 x)
{
    const float log2_high = 0.693359375F, log2_low = (float)(M_LN2 - 0.693359375);
    ints8 alive = floats_less(x, floats_all(PME_FADED));
    x = (floats8)((ints8)x & alive);
    ints8 n = __builtin_convertvector(x * (float)M_LOG2E + 0.5F, ints8);
    floats8 whole = __builtin_convertvector(n, floats8);
    floats8 r = (whole * log2_high - x) + whole * log2_low, sum = floats_all(1.0F / 5040);
    static const float factors[] = {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
    UNROLLED
    for (int i = 0; i < 7; i++)
        sum = sum * r + factors[i];
    return (floats8)(((ints8)sum - (n << 23)) & alive);
}

struct waves {
    floats8 x, y, z, square;
};

/* The wave vectors of eight kx. That of m = 0 gets a square so large that its factor is 0. */
LANES_INLINE struct waves waves_at(const struct influence *influence, int kx, int ky, int kz)
{
    const float(*across)[3] = influence->reciprocal;
    floats8 mx = FLOATS8_AT(influence->frequencies[0] + kx), m[3];
    float my = influence->frequencies[1][ky], mz = influence->frequencies[2][kz];
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        m[axis] = mx * across[0][axis] + (my * across[1][axis] + mz * across[2][axis]);
    floats8 square = m[0] * m[0] + m[1] * m[1] + m[2] * m[2];
    return (struct waves){
        m[0], m[1], m[2],
        floats_select(floats_less((floats8){0}, square), square, floats_all(1e9F))};
}

static void tabulate(const struct influence *shared, const struct slice *slice)
{
    const struct influence influence = *shared;
    float *table = slice->table;
    for (int kz = slice->first, ky = slice->ky; kz < slice->first + slice->count; kz++) {
        float scale = influence.scale * influence.corrections[1][ky] * influence.corrections[2][kz];
        for (int kx = 0; kx < influence.length; kx += 8, table += 8) {
            floats8 square = waves_at(&influence, kx, ky, kz).square;
            FLOATS8_AT(table) = scale * FLOATS8_AT(influence.corrections[0] + kx) / square *
                                fade(influence.decay * square);
        }
    }
}

static struct slice_sums measure(const struct influence *influence, const struct slice *slice)
{
    const float *table = slice->table, *values = slice->values;
    floats8 xx = {0}, xy = {0}, xz = {0}, yy = {0}, yz = {0}, zz = {0};
    double total = 0;
    for (int kz = slice->first; kz < slice->first + slice->count; kz++) {
        floats8 row = {0};
        for (int kx = 0; kx < influence->length; kx += 8, table += 8, values += 16) {
            struct parts s = load_parts(values);
            struct waves m = waves_at(influence, kx, slice->ky, kz);
            floats8 energy = FLOATS8_AT(table) * (s.real * s.real + s.imaginary * s.imaginary);
            floats8 strain = energy * (2 / m.square + 2 * influence->decay);
            row += energy;
            xx += strain * m.x * m.x;
            xy += strain * m.x * m.y;
            xz += strain * m.x * m.z;
            yy += strain * m.y * m.y;
            yz += strain * m.y * m.z;
            zz += strain * m.z * m.z;
        }
        total += floats_total(row);
    }
    return (struct slice_sums){total,
                               floats_total(xx),
                               floats_total(xy),
                               floats_total(xz),
                               floats_total(yy),
                               floats_total(yz),
                               floats_total(zz)};
}

static void multiply(const struct influence *influence, const struct slice *slice)
{
    const float *table = slice->table;
    float *values = slice->values;
    for (int left = slice->count * influence->length; left > 0; left -= 8) {
        floats8 factors = FLOATS8_AT(table);
        FLOATS8_AT(values) *= SHUFFLE8(factors, factors, 0, 0, 1, 1, 2, 2, 3, 3);
        FLOATS8_AT(values + 8) *= SHUFFLE8(factors, factors, 4, 4, 5, 5, 6, 6, 7, 7);
        table += 8;
        values += 16;
    }
}

const struct solve_kernels LANES_NAME(solve_kernels) = {
    .add_rows = add_rows,
    .copy_rows = copy_rows,
    .split = split,
    .merge = merge,
    .turn_rows = turn_rows,
    .tabulate = tabulate,
    .measure = measure,
    .multiply = multiply,
};
