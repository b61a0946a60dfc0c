/* Orders atoms by recursive bisection. Every cut falls on a multiple of a power of two, so that
 * aligned runs of 4, 8, 16 and 32 atoms are all compact and only the last run is partly empty. */
#include <stdlib.h>

#include "md/base/memory.h"
#include "md/nonbonded/nonbonded.h"

enum { SMALLEST_RUN = 4, LARGEST_RUN = 32, KEY_LEVELS = 1024 };

/* An atom's place along each axis among KEY_LEVELS steps of one length. */
struct item {
    uint16_t key[3];
    uint16_t atom;
};

/* The same atoms three times, each time in their order along one axis. A cut keeps those orders, so
 * nothing is compared after the first sort. */
struct sorter {
    struct item *along[3], *spare;
    uint8_t *upper; /* for each atom, its side of the cut being made */
};

static void make_items(int count, const float *coordinates, struct item *items)
{
    float low[3], extent = 1;
    for (int axis = 0; axis < 3; axis++) {
        float least = coordinates[axis], most = least;
        for (int i = 1; i < count; i++) {
            float value = coordinates[3 * i + axis];
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        low[axis] = least;
        extent = most - least > extent ? most - least : extent;
    }
    float scale = KEY_LEVELS / extent;
    for (int i = 0; i < count; i++) {
        items[i].atom = (uint16_t)i;
        for (int axis = 0; axis < 3; axis++) {
            /* Written so that the NaN of a blow-up also gives a valid key. */
            float key = (coordinates[3 * i + axis] - low[axis]) * scale;
            items[i].key[axis] = key >= 0 && key < KEY_LEVELS ? (uint16_t)key : KEY_LEVELS - 1;
        }
    }
}

static void counting_sort(int count, const struct item *items, int axis, struct item *sorted)
{
    uint16_t next[KEY_LEVELS + 1] = {0};
    for (int i = 0; i < count; i++)
        next[items[i].key[axis] + 1]++;
    for (int key = 1; key < KEY_LEVELS; key++)
        next[key] += next[key - 1];
    for (int i = 0; i < count; i++)
        sorted[next[items[i].key[axis]]++] = items[i];
}

static int longest_axis(const struct sorter *sorter, int first, int count)
{
    int longest = 0, longest_extent = -1;
    for (int axis = 0; axis < 3; axis++) {
        const struct item *items = sorter->along[axis] + first;
        int extent = items[count - 1].key[axis] - items[0].key[axis];
        if (extent > longest_extent) {
            longest = axis;
            longest_extent = extent;
        }
    }
    return longest;
}

static void partition(const struct sorter *sorter, struct item *items, int count)
{
    int lower = 0, upper = 0;
    for (int i = 0; i < count; i++) {
        struct item item = items[i];
        int side = sorter->upper[item.atom];
        items[lower] = sorter->spare[upper] = item;
        lower += 1 - side;
        upper += side;
    }
    for (int i = 0; i < upper; i++)
        items[lower + i] = sorter->spare[i];
}

static void bisect(const struct sorter *sorter, int first, int count)
{
    if (count <= SMALLEST_RUN)
        return;
    int run = LARGEST_RUN;
    while (run >= count)
        run /= 2;
    int lower = (count + run - 1) / run / 2 * run;

    int cut = longest_axis(sorter, first, count);
    for (int i = 0; i < count; i++)
        sorter->upper[sorter->along[cut][first + i].atom] = i >= lower;
    for (int axis = 0; axis < 3; axis++)
        if (axis != cut)
            partition(sorter, sorter->along[axis] + first, count);
    bisect(sorter, first, lower);
    bisect(sorter, first + lower, count - lower);
}

void nonbonded_sort(int count, const float *coordinates, int32_t *order)
{
    if (count == 0)
        return;
    struct item *items = allocate(4 * (size_t)count, sizeof *items);
    struct sorter sorter = {.spare = items, .upper = allocate(count, 1)};
    make_items(count, coordinates, items);
    for (int axis = 0; axis < 3; axis++) {
        sorter.along[axis] = items + (size_t)(axis + 1) * count;
        counting_sort(count, items, axis, sorter.along[axis]);
    }
    bisect(&sorter, 0, count);
    for (int slot = 0; slot < count; slot++)
        order[slot] = sorter.along[0][slot].atom;
    free(sorter.upper);
    free(items);
}
