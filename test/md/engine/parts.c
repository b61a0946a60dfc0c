/* Properties of the engine's pure parts. Run it with the name of a case. */
#include "md/balance/refine.h"
#include "md/base/memory.h"
#include "md/base/random.h"
#include "md/patch/proxy_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s\n", line, condition);
    exit(1);
}

static struct vector uniform(void)
{
    static uint32_t drawn;
    struct random_stream stream = random_stream(7, RANDOM_DEMO, 0);
    return random_uniform(&stream, drawn++);
}

/* The known answers that Random123 publishes for Philox4x32-10. */
static void philox(void)
{
    uint32_t bits[4];
    random_bits(&(struct random_stream){0}, 0, bits);
    CHECK(!memcmp(bits, (uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}, sizeof bits));
    struct random_stream digits = {{0xa4093822, 0x299f31d0}, {0x13198a2e, 0x03707344}, 0x85a308d3};
    random_bits(&digits, 0x243f6a88, bits);
    CHECK(!memcmp(bits, (uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}, sizeof bits));
}

static void normals(void)
{
    enum { COUNT = 1000003 };
    int *indices = allocate(COUNT, sizeof *indices);
    struct vector *drawn = allocate(COUNT, sizeof *drawn);
    for (int i = 0; i < COUNT; i++)
        indices[i] = COUNT - i;
    struct random_stream stream = random_stream(1, RANDOM_THERMOSTAT, 5);
    random_normals(&stream, COUNT, indices, drawn);
    CHECK(random_normal(&stream, COUNT - 21).z == drawn[21].z);
    for (int axis = 0; axis < 3; axis++) {
        double mean = 0, square = 0, fourth = 0, product = 0, tail = 0;
        for (int i = 0; i < COUNT; i++) {
            double value = vector_at(drawn[i], axis);
            mean += value / COUNT;
            square += value * value / COUNT;
            fourth += pow(value, 4) / COUNT;
            product += value * vector_at(drawn[i], (axis + 1) % 3) / COUNT;
            tail += (double)(fabs(value) > 3) / COUNT;
        }
        /* Each limit is about four standard errors. */
        CHECK(fabs(mean) < 0.004 && fabs(product) < 0.004);
        CHECK(fabs(square - 1) < 0.006 && fabs(fourth - 3) < 0.04);
        CHECK(fabs(tail - 0.0027) < 0.0002);
    }
    free(drawn);
    free(indices);
}

enum { POINTS = 120, REACH = 10 };

static struct cell random_cell(bool periodic)
{
    struct vector basis[3] = {{0}};
    for (int axis = 0; axis < 3 && periodic; axis++) {
        struct vector skew = uniform();
        struct vector along = {axis == 0, axis == 1, axis == 2};
        basis[axis] = vector_add_scaled(vector_scale(4, skew), 15 + 35 * skew.x * skew.y, along);
    }
    struct cell cell;
    CHECK(cell_set(&cell, basis, vector_scale(9, uniform())));
    return cell;
}

static int pairs_by_force(const struct cell *cell, const struct vector points[])
{
    int found = 0, images = cell->periodic[0] ? 2 : 0;
    for (int i = 0; i < POINTS; i++) {
        for (int j = 0; j < i; j++) {
            struct vector near = cell_nearest(cell, vector_subtract(points[i], points[j]));
            for (int a = -images; a <= images; a++)
                for (int b = -images; b <= images; b++)
                    for (int c = -images; c <= images; c++)
                        found +=
                            vector_length(vector_add(
                                near, cell_displacement(cell, (struct vector){a, b, c}))) < REACH;
        }
    }
    return found;
}

static int pairs_by_grid(const struct grid *grid, const struct cell *cell,
                         const struct vector points[])
{
    int patches[POINTS], found = 0;
    struct vector places[POINTS];
    for (int i = 0; i < POINTS; i++) {
        bool stray = false;
        patches[i] = grid_locate(grid, cell, points[i], &stray);
        struct vector centre = cell_displacement(cell, grid_centre(grid, patches[i]));
        places[i] =
            cell_nearest(cell, vector_subtract(points[i], vector_add(cell->origin, centre)));
    }
    for (int compute = 0; compute < grid->count * GRID_PAIRS; compute++) {
        struct grid_pair pair;
        if (!grid_pair(grid, compute, &pair))
            continue;
        struct vector offset = cell_displacement(cell, pair.step);
        for (int i = 0; i < POINTS; i++)
            for (int j = 0; j < POINTS && patches[i] == pair.a; j++)
                if (pair.b < 0 ? patches[j] == pair.a && j < i : patches[j] == pair.b)
                    found += vector_length(
                                 vector_subtract(vector_add(places[j], offset), places[i])) < REACH;
    }
    return found;
}

/* Every pair within reach is met once, in skewed cells of one to four patches, and in none. */
static void pairs(void)
{
    for (int trial = 0; trial < 40; trial++) {
        struct cell cell = random_cell(trial % 4);
        struct grid_request request = {REACH, POINTS, 1, {0, 0, 0}, {35, 25, 12}};
        struct grid grid = grid_choose(&cell, &request);
        CHECK(grid_narrowest(&grid, &cell) >= REACH);
        struct vector points[POINTS];
        for (int i = 0; i < POINTS; i++)
            points[i] = vector_scale(grid.periodic ? 200 : 50, uniform());
        int expected = pairs_by_force(&cell, points);
        CHECK(expected > 0 && pairs_by_grid(&grid, &cell, points) == expected);
    }
}

static void homes(void)
{
    struct grid grid = {.size = {5, 4, 3}, .count = 60, .periodic = true};
    int64_t atoms[60];
    for (int patch = 0; patch < grid.count; patch++)
        atoms[patch] = 100;
    for (int ranks = 1; ranks < 70; ranks++) {
        int chosen[60], shares[70] = {0};
        grid_choose_homes(&grid, atoms, ranks, chosen);
        for (int patch = 0; patch < grid.count; patch++) {
            CHECK(chosen[patch] >= 0 && chosen[patch] < ranks);
            CHECK(++shares[chosen[patch]] <= (grid.count + ranks - 1) / ranks);
        }
    }
}

/* Dense patches on one side, and PME on one rank. */
static void balance(void)
{
    enum { PATCHES = 6 * 5 * 4, COMPUTES = PATCHES * GRID_PAIRS };
    struct grid grid = {.size = {6, 5, 4}, .count = PATCHES, .periodic = true};
    for (int ranks = 2; ranks <= 32; ranks += 3) {
        int chosen[PATCHES], owners[COMPUTES];
        double costs[COMPUTES], background[32] = {0}, total = 0;
        grid_choose_homes(&grid, (int64_t[PATCHES]){0}, ranks, chosen);
        for (int compute = 0; compute < COMPUTES; compute++) {
            owners[compute] = chosen[compute / GRID_PAIRS];
            total += costs[compute] = uniform().x * (compute < COMPUTES / 3 ? 4 : 1);
        }
        background[0] = 0.6 * total / ranks;
        struct workload workload = {&grid, ranks, chosen, costs, background};
        CHECK(refine_imbalance(&workload, owners) > 0.3);
        CHECK(refine_owners(&workload, owners) > 0);
        CHECK(refine_imbalance(&workload, owners) < 0.02);
    }
}

/* An alternate needs no new proxy and keeps no third rank waiting, and every rank has work that a
 * neighbour can take. */
static void alternates(void)
{
    enum { PATCHES = 6 * 5 * 4, COMPUTES = PATCHES * GRID_PAIRS, MOST_RANKS = 16 };
    struct grid grid = {.size = {6, 5, 4}, .count = PATCHES, .periodic = true};
    for (int ranks = 2; ranks <= MOST_RANKS; ranks++) {
        int chosen[PATCHES], owners[COMPUTES], peers[MOST_RANKS], pooled[MOST_RANKS] = {0};
        grid_choose_homes(&grid, (int64_t[PATCHES]){0}, ranks, chosen);
        for (int compute = 0; compute < COMPUTES; compute++)
            owners[compute] = chosen[compute / GRID_PAIRS];
        for (int rank = 0; rank < ranks; rank++)
            peers[rank] = rank;
        struct proxy_map map = proxy_map_create(&grid, ranks, chosen, owners);
        for (int compute = 0; compute < COMPUTES; compute++) {
            int owner = owners[compute], other = proxy_map_alternate(&map, compute, ranks, peers);
            CHECK(proxy_map_alternate(&map, compute, 1, &owner) == -1);
            struct grid_pair pair;
            grid_pair(&grid, compute, &pair);
            int patches[2] = {pair.a, pair.b < 0 ? pair.a : pair.b};
            for (int i = 0; i < 2 && other >= 0; i++) {
                CHECK(other != owner && proxy_map_has(&map, other, patches[i]));
                CHECK(chosen[patches[i]] == owner || chosen[patches[i]] == other);
            }
            pooled[owner] += other >= 0;
        }
        for (int rank = 0; rank < ranks; rank++)
            CHECK(pooled[rank] > 0);
        proxy_map_destroy(&map);
    }
}

/* However uneven two ranks were, either can afterwards pass a tenth of its work to the other. */
static void headroom(void)
{
    enum { PATCHES = 8 * 3 * 3, COMPUTES = PATCHES * GRID_PAIRS };
    struct grid grid = {.size = {8, 3, 3}, .count = PATCHES, .periodic = true};
    static const int peers[] = {0, 1};
    for (int tenths = 1; tenths <= 5; tenths++) {
        int chosen[PATCHES], owners[COMPUTES], others[COMPUTES];
        double costs[COMPUTES], total = 0;
        grid_choose_homes(&grid, (int64_t[PATCHES]){0}, 2, chosen);
        for (int compute = 0; compute < COMPUTES; compute++) {
            owners[compute] = chosen[compute / GRID_PAIRS];
            total += costs[compute] = uniform().x * (compute % GRID_PAIRS < 4 ? 10 : 1);
        }
        struct proxy_map map = proxy_map_create(&grid, 2, chosen, owners);
        for (int compute = 0; compute < COMPUTES; compute++)
            others[compute] = proxy_map_alternate(&map, compute, 2, peers);
        proxy_map_destroy(&map);
        double unpooled[2] = {total * tenths / 10, 0}, mean = (total + unpooled[0]) / 2;
        struct workload workload = {&grid, 2, chosen, costs, unpooled};
        CHECK(refine_around_pools(&workload, others, owners).imbalance < 0.02);

        map = proxy_map_create(&grid, 2, chosen, owners);
        for (int compute = 0; compute < COMPUTES; compute++)
            if (proxy_map_alternate(&map, compute, 2, peers) < 0)
                unpooled[owners[compute]] += costs[compute];
        proxy_map_destroy(&map);
        CHECK(fmax(unpooled[0], unpooled[1]) < 0.9 * mean);
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"philox", philox},    {"normals", normals}, {"pairs", pairs},
                 {"homes", homes},      {"balance", balance}, {"alternates", alternates},
                 {"headroom", headroom}};
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(words[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
