#include "md/domain/plan.h"

#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/constraints/constraints.h"
#include "md/patch/proxy_map.h"

#include <stdlib.h>

/* A rank's buffer holds an inbox for each home, then the positions and atoms of each proxy. */
static size_t inbox_bytes(const struct engine *engine, int patch)
{
    return sizeof(float[3]) * engine_layers(engine) * engine->layout.capacities[patch];
}

static size_t position_bytes(const struct engine *engine, int patch)
{
    return sizeof(float[3]) * engine->layout.capacities[patch];
}

static size_t proxy_bytes(const struct engine *engine, int patch)
{
    return position_bytes(engine, patch) + sizeof(int32_t) * engine->layout.capacities[patch];
}

/* Sets local_of[patch] to the index of its local patch, or to -1. */
static void choose_patches(struct engine *engine, const struct proxy_map *map, int local_of[])
{
    const struct layout *layout = &engine->layout;
    struct plan *plan = &engine->plan;
    for (int patch = 0; patch < layout->grid.count; patch++)
        local_of[patch] = layout->homes[patch] == engine->rank ? plan->home_count++ : -1;
    plan->patch_count = plan->home_count;
    for (int patch = 0; patch < layout->grid.count; patch++)
        if (local_of[patch] < 0 && proxy_map_has(map, engine->rank, patch))
            local_of[patch] = plan->patch_count++;
}

static void make_patches(struct engine *engine, const int local_of[])
{
    struct plan *plan = &engine->plan;
    plan->patches = allocate(plan->patch_count, sizeof *plan->patches);
    for (int id = 0; id < engine->layout.grid.count; id++) {
        if (local_of[id] < 0)
            continue;
        struct local_patch *patch = &plan->patches[local_of[id]];
        patch->id = id;
        patch->forces = allocate(inbox_bytes(engine, id), 1);
        if (!engine->gpu)
            patch->nonbonded = nonbonded_patch_create(engine->nonbonded);
        if (local_of[id] >= plan->home_count)
            continue;
        patch->positions = allocate(position_bytes(engine, id), 1);
        patch->atoms = allocate(engine->layout.capacities[id], sizeof *patch->atoms);
        patch->constraints = constraints_create(engine->system, &engine->fixed);
    }
    for (int thread = 0; thread < engine->threads; thread++) {
        struct worker *worker = &engine->workers[thread];
        worker->bonded_arrays = allocate(plan->patch_count, sizeof *worker->bonded_arrays);
        worker->touched = allocate(plan->patch_count, sizeof *worker->touched);
    }
}

/* Returns whether this rank owns the compute or may stand in for its owner, and sets `*peer` to the
 * other of the two, or to -1. */
static bool takes_part(const struct engine *engine, const struct proxy_map *map, int number,
                       int *peer)
{
    const int *peers;
    int count = claims_peers(engine->claims, &peers), owner = engine->layout.owners[number];
    if (owner == engine->rank) {
        *peer = proxy_map_alternate(map, number, count, peers);
        return true;
    }
    for (*peer = 0; *peer < count; ++*peer) {
        if (peers[*peer] == owner) {
            int alternate = proxy_map_alternate(map, number, count, peers);
            return alternate >= 0 && peers[alternate] == engine->rank;
        }
    }
    return false;
}

static void make_computes(struct engine *engine, const struct proxy_map *map, const int local_of[])
{
    const struct layout *layout = &engine->layout;
    struct plan *plan = &engine->plan;
    size_t room = 0;
    for (int number = 0; number < layout->grid.count * GRID_PAIRS; number++) {
        struct grid_pair pair;
        int peer;
        if (!takes_part(engine, map, number, &peer) || !grid_pair(&layout->grid, number, &pair))
            continue;
        int a = local_of[pair.a], b = pair.b < 0 ? -1 : local_of[pair.b];
        plan->computes =
            reserve(plan->computes, &room, plan->compute_count + 1, sizeof *plan->computes);
        struct compute *compute = &plan->computes[plan->compute_count++];
        *compute = (struct compute){.number = number,
                                    .patches = {a, b},
                                    .peer = peer,
                                    .owned = layout->owners[number] == engine->rank,
                                    .step = pair.step};
        if (!engine->gpu)
            compute->nonbonded = nonbonded_compute_create(
                plan->patches[a].nonbonded, b < 0 ? NULL : plan->patches[b].nonbonded);
    }
    plan->offsets = allocate(plan->compute_count, sizeof *plan->offsets);
}

static void make_buffer(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    size_t bytes = 0;
    for (int i = 0; i < plan->patch_count; i++)
        bytes += (i < plan->home_count ? inbox_bytes : proxy_bytes)(engine, plan->patches[i].id);
    plan->exchange = exchange_create(engine->comm, bytes, plan->patch_count, false);

    char *next = exchange_buffer(plan->exchange);
    for (int i = 0; i < plan->patch_count; i++) {
        struct local_patch *patch = &plan->patches[i];
        if (i < plan->home_count) {
            patch->inbox = (float *)next;
            next += inbox_bytes(engine, patch->id);
        } else {
            patch->positions = (float *)next;
            patch->atoms = (int32_t *)(next + position_bytes(engine, patch->id));
            next += proxy_bytes(engine, patch->id);
        }
    }
    for (int thread = 0; thread < engine->threads; thread++) {
        for (int i = 0; i < plan->patch_count; i++) {
            struct bonded_arrays *bonded = &engine->workers[thread].bonded_arrays[i];
            bonded->positions = plan->patches[i].positions;
            bonded->forces = thread == 0 ? plan->patches[i].forces : NULL;
        }
    }
}

/* Every rank can work out where each inbox lies. */
static void address_inboxes(struct engine *engine, const int local_of[])
{
    struct destination *next = allocate(engine->ranks, sizeof *next);
    for (int patch = 0; patch < engine->layout.grid.count; patch++) {
        int home = engine->layout.homes[patch];
        next[home].rank = home;
        if (local_of[patch] >= engine->plan.home_count) {
            struct local_patch *proxy = &engine->plan.patches[local_of[patch]];
            proxy->destination_count = 1;
            proxy->destinations = allocate(1, sizeof *proxy->destinations);
            proxy->destinations[0] = next[home];
        }
        next[home].counter++;
        next[home].offset += inbox_bytes(engine, patch);
    }
    free(next);
}

/* Each proxy tells its home where it lies. */
static void subscribe(struct engine *engine, const int local_of[])
{
    struct plan *plan = &engine->plan;
    int count = plan->patch_count - plan->home_count, received;
    struct subscription {
        int64_t id;
        struct destination destination;
    } *mine = allocate(count, sizeof *mine);
    int *homes = allocate(count, sizeof *homes);
    for (int i = 0; i < count; i++) {
        const struct local_patch *proxy = &plan->patches[plan->home_count + i];
        size_t offset = (char *)proxy->positions - (char *)exchange_buffer(plan->exchange);
        mine[i] = (struct subscription){proxy->id, {engine->rank, plan->home_count + i, offset}};
        homes[i] = engine->layout.homes[proxy->id];
    }
    struct subscription *theirs =
        collective_route(mine, sizeof *mine, count, homes, &received, engine->comm);
    for (int i = 0; i < received; i++)
        plan->patches[local_of[theirs[i].id]].destination_count++;
    for (struct local_patch *home = plan->patches; home < plan->patches + plan->home_count;
         home++) {
        home->destinations = allocate(home->destination_count, sizeof *home->destinations);
        home->destination_count = 0;
    }
    for (int i = 0; i < received; i++) {
        struct local_patch *home = &plan->patches[local_of[theirs[i].id]];
        home->destinations[home->destination_count++] = theirs[i].destination;
    }
    free(theirs);
    free(homes);
    free(mine);
}

void plan_create(struct engine *engine)
{
    struct layout *layout = &engine->layout;
    /* Multiples of 16 keep each array on a cache line's boundary. */
    for (int patch = 0; patch < layout->grid.count; patch++)
        layout->capacities[patch] = (int)(layout->populations[patch] * 5 / 4 + 96) / 16 * 16;
    int *local_of = allocate(layout->grid.count, sizeof *local_of);
    struct proxy_map map =
        proxy_map_create(&layout->grid, engine->ranks, layout->homes, layout->owners);
    choose_patches(engine, &map, local_of);
    make_patches(engine, local_of);
    make_computes(engine, &map, local_of);
    proxy_map_destroy(&map);
    make_buffer(engine);
    address_inboxes(engine, local_of);
    subscribe(engine, local_of);
    free(local_of);
    plan_follow_cell(engine);
}

void plan_destroy(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    if (!plan->exchange)
        return;
    for (int thread = 0; thread < engine->threads; thread++) {
        struct worker *worker = &engine->workers[thread];
        for (int i = 0; thread > 0 && i < plan->patch_count; i++)
            free(worker->bonded_arrays[i].forces);
        free(worker->bonded_arrays);
        free(worker->touched);
    }
    for (int i = 0; !engine->gpu && i < plan->compute_count; i++)
        nonbonded_compute_destroy(plan->computes[i].nonbonded);
    for (int i = 0; i < plan->patch_count; i++) {
        struct local_patch *patch = &plan->patches[i];
        exchange_free_channel(patch->channel);
        if (patch->nonbonded)
            nonbonded_patch_destroy(patch->nonbonded);
        free(patch->destinations);
        free(patch->forces);
        if (i < plan->home_count) {
            constraints_destroy(patch->constraints);
            free(patch->atoms);
            free(patch->positions);
        }
    }
    exchange_destroy(plan->exchange);
    free(plan->offsets);
    free(plan->computes);
    free(plan->patches);
    *plan = (struct plan){0};
}

void plan_follow_cell(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    const struct cell *cell = &engine->cell;
    for (int i = 0; i < plan->patch_count; i++) {
        struct vector centre = grid_centre(&engine->layout.grid, plan->patches[i].id);
        plan->patches[i].origin = vector_add(cell->origin, cell_displacement(cell, centre));
        for (int thread = 0; thread < engine->threads; thread++)
            engine->workers[thread].bonded_arrays[i].origin = plan->patches[i].origin;
    }
    for (int i = 0; i < plan->compute_count; i++) {
        struct vector offset = cell_displacement(cell, plan->computes[i].step);
        for (int axis = 0; axis < 3; axis++)
            plan->offsets[i][axis] = vector_at(offset, axis);
    }
    bonded_set_cell(engine->bonded, cell);
}

static void send_atom_numbers(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    struct channel **channels = allocate(plan->home_count, sizeof(struct channel *));
    struct destination *places = allocate(engine->ranks, sizeof *places);
    int count = 0;
    for (struct local_patch *home = plan->patches; home < plan->patches + plan->home_count;
         home++) {
        for (int i = 0; i < home->destination_count; i++) {
            places[i] = home->destinations[i];
            places[i].offset += position_bytes(engine, home->id);
        }
        if (home->count && home->destination_count)
            channels[count++] =
                exchange_multicast(plan->exchange, home->atoms, home->count * sizeof(int32_t),
                                   home->destination_count, places);
    }
    exchange_start(plan->exchange, count, channels);
    for (int i = 0; i < count; i++)
        exchange_free_channel(channels[i]);
    free(places);
    free(channels);
}

/* An empty patch has no channel, and neither side sends or expects anything for it. */
void plan_connect(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    send_atom_numbers(engine);
    for (int i = 0; i < plan->patch_count; i++) {
        struct local_patch *patch = &plan->patches[i];
        patch->count = (int)engine->layout.populations[patch->id];
        exchange_free_channel(patch->channel);
        patch->channel = NULL;
        if (patch->count == 0 || patch->destination_count == 0)
            continue;
        if (i < plan->home_count) {
            patch->channel = exchange_multicast(plan->exchange, patch->positions,
                                                patch->count * sizeof(float[3]),
                                                patch->destination_count, patch->destinations);
        } else {
            size_t floats = (size_t)3 * patch->count * engine_layers(engine);
            patch->channel =
                exchange_accumulate(plan->exchange, patch->forces, floats, patch->destinations[0]);
            exchange_wait_any(plan->exchange, 1, &(struct arrival){i, ++patch->expected});
        }
    }
}
