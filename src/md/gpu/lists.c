/* The life of the two pair lists, which stay on the device: when each is stale, and its search. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/gpu/offload.h"

/* In angstrom. A search costs about as much as a step's forces, and with this buffer it is due
 * about as often as a migration. */
#define LIST_BUFFER 1.5

enum { CHUNK_WORDS = sizeof(struct device_chunk) / WORD };

void lists_open(struct gpu *gpu, const struct system *system, const struct fixed_settings *settings)
{
    gpu->shell = nonbonded_negligible_shell(system, settings);
    gpu->layout.reach2 = (float)pow(settings->cutoff + LIST_BUFFER, 2);
}

void lists_close(struct gpu *gpu)
{
    for (struct pair_list *list = gpu->lists; list < gpu->lists + LOCALITIES; list++) {
        free(list->coordinates);
        free(list->shifts);
        free(list->moves2);
    }
    free(gpu->link_rows);
}

static int tiles_in(const struct gpu *gpu, int locality)
{
    return gpu->first_tiles[locality + 1];
}

void lists_forget(struct gpu *gpu)
{
    for (int locality = 0; locality < LOCALITIES; locality++) {
        struct pair_list *list = &gpu->lists[locality];
        size_t floats = list->link_count ? (size_t)3 * TILE_ATOMS * tiles_in(gpu, locality) : 0;
        list->is_made = false;
        list->chunk_count = 0;
        list->passes = 0;
        list->coordinates =
            reserve(list->coordinates, &list->coordinate_room, floats, sizeof(float));
        free(list->shifts);
        free(list->moves2);
        list->shifts = allocate(list->link_count, sizeof *list->shifts);
        list->moves2 = allocate(gpu->patch_count, sizeof *list->moves2);
    }
    free(gpu->link_rows);
    gpu->link_rows = allocate(gpu->compute_count, sizeof *gpu->link_rows);
}

/* Squares have no sign, so they compare as their bits do, and the compiler can use vectors. What is
 * not a number comes out largest. */
static float longest_move2(int count, const float *from, const float *to)
{
    enum { RUN = 32 };
    int32_t longest = 0;
    float squares[3 * RUN] = {0};
    for (int first = 0; first < count; first += RUN) {
        int run = count - first < RUN ? count - first : RUN;
        for (int k = 0; k < 3 * run; k++) {
            float move = to[3 * first + k] - from[3 * first + k];
            squares[k] = move * move;
        }
        for (int k = 0; k < run; k++) {
            float move2 = fabsf(squares[3 * k] + squares[3 * k + 1] + squares[3 * k + 2]);
            int32_t bits;
            memcpy(&bits, &move2, sizeof bits);
            longest = bits > longest ? bits : longest;
        }
    }
    float move2;
    memcpy(&move2, &longest, sizeof move2);
    return isnan(move2) ? INFINITY : move2;
}

void lists_follow_patch(struct gpu *gpu, int patch, const float *coordinates)
{
    const struct device_patch *placed = &gpu->patches[patch];
    for (int locality = patch < gpu->home_count ? LOCAL_WORK : REMOTE_WORK; locality < LOCALITIES;
         locality++) {
        struct pair_list *list = &gpu->lists[locality];
        if (list->is_made)
            list->moves2[patch] =
                longest_move2(placed->atom_count,
                              list->coordinates + (size_t)3 * placed->first_slot, coordinates);
    }
}

static int first_link(const struct gpu *gpu, int locality)
{
    return locality == LOCAL_WORK ? 0 : gpu->lists[LOCAL_WORK].link_count;
}

/* Two atoms may each have made the longest move, straight at each other, and the cell may have
 * brought their patches closer. */
static bool is_stale(const struct gpu *gpu, int locality)
{
    const struct pair_list *list = &gpu->lists[locality];
    const struct device_link *links = gpu->links + first_link(gpu, locality);
    float move2 = 0, change2 = 0;
    for (int patch = 0; patch < gpu->patch_count; patch++)
        move2 = list->moves2[patch] > move2 ? list->moves2[patch] : move2;
    for (int i = 0; i < list->link_count; i++) {
        float own = 0;
        for (int axis = 0; axis < 3; axis++) {
            float change = links[i].shift[axis] - list->shifts[i][axis];
            own += change * change;
        }
        change2 = own > change2 ? own : change2;
    }
    return 2 * sqrtf(move2) + sqrtf(change2) > LIST_BUFFER + gpu->shell;
}

static void make_room(struct gpu *gpu, int locality, size_t chunks)
{
    enum device_buffer buffer = BUFFER_LISTS + locality;
    gpu->words[buffer] = chunks * CHUNK_WORDS;
    buffer_provide(gpu, buffer);
    gpu->lists[locality].chunk_capacity = (int)(gpu->capacity[buffer] / CHUNK_WORDS);
}

static void start_search(struct gpu *gpu, int locality)
{
    struct device_range tally = {BUFFER_TALLY, 0, TALLY_LINKS + gpu->compute_count};
    int tiles = tiles_in(gpu, locality);
    memset(gpu->host[BUFFER_TALLY], 0, tally.count * WORD);
    gpu->layout.chunk_capacity = gpu->lists[locality].chunk_capacity;
    buffer_upload(gpu, locality, tally);
    buffer_launch(gpu, locality, KERNEL_bound, 0, groups_of(WARP_LANES, tiles));
    buffer_launch(gpu, locality, KERNEL_search, 0, tiles * (TILE_ATOMS / CLUSTER_ATOMS));
    buffer_download(gpu, locality, tally);
}

static void remember_places(struct gpu *gpu, int locality)
{
    struct pair_list *list = &gpu->lists[locality];
    memcpy(list->coordinates, gpu->host[BUFFER_INPUT],
           sizeof(float[3]) * TILE_ATOMS * tiles_in(gpu, locality));
    for (int i = 0; i < list->link_count; i++)
        memcpy(list->shifts[i], gpu->links[first_link(gpu, locality) + i].shift,
               sizeof list->shifts[i]);
    list->is_made = true;
}

void lists_renew_if_stale(struct gpu *gpu, int locality)
{
    struct pair_list *list = &gpu->lists[locality];
    if (list->link_count == 0 || (list->is_made && !is_stale(gpu, locality)))
        return;
    start_search(gpu, locality);
    remember_places(gpu, locality);
    gpu->backend->drain(gpu->device, locality);

    /* The first search of all only finds the size. */
    const int32_t *tally = gpu->host[BUFFER_TALLY];
    if (tally[TALLY_CHUNKS] > list->chunk_capacity) {
        make_room(gpu, locality, tally[TALLY_CHUNKS]);
        start_search(gpu, locality);
        gpu->backend->drain(gpu->device, locality);
    }
    int first = first_link(gpu, locality);
    list->chunk_count = tally[TALLY_CHUNKS];
    list->passes = tally[TALLY_PASSES];
    memcpy(gpu->link_rows + first, tally + TALLY_LINKS + first, (size_t)list->link_count * WORD);
    gpu->has_searched = true;
}

int64_t gpu_compute_pairs(const struct gpu *gpu, int compute)
{
    return (int64_t)CLUSTER_ATOMS * gpu->link_rows[gpu->compute_links[compute]];
}
