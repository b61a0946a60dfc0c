#include "plan.h"

#include "sight.h"

#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/constraints/constraints.h"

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

/* Sets view_of[patch] to the index of its view, or to -1. */
static void choose_views(struct engine *engine, const struct sight *sight, int view_of[])
{
    const struct layout *layout = &engine->layout;
    struct plan *plan = &engine->plan;
    for (int patch = 0; patch < layout->grid.count; patch++)
        view_of[patch] = layout->homes[patch] == engine->rank ? plan->home_count++ : -1;
    plan->view_count = plan->home_count;
    for (int patch = 0; patch < layout->grid.count; patch++)
        if (view_of[patch] < 0 && sight_sees(sight, engine->rank, patch))
            view_of[patch] = plan->view_count++;
}

static void make_views(struct engine *engine, const int view_of[])
{
    struct plan *plan = &engine->plan;
    plan->views = allocate(plan->view_count, sizeof *plan->views);
    for (int patch = 0; patch < engine->layout.grid.count; patch++) {
        if (view_of[patch] < 0)
            continue;
        struct view *view = &plan->views[view_of[patch]];
        view->patch = patch;
        view->forces = allocate(inbox_bytes(engine, patch), 1);
        if (!engine->gpu)
            view->nonbonded = nonbonded_patch_create(engine->nonbonded);
        if (view_of[patch] >= plan->home_count)
            continue;
        view->positions = allocate(position_bytes(engine, patch), 1);
        view->atoms = allocate(engine->layout.capacities[patch], sizeof *view->atoms);
        view->constraints = constraints_create(engine->system, &engine->fixed);
    }
    for (int thread = 0; thread < engine->threads; thread++) {
        struct worker *worker = &engine->workers[thread];
        worker->bonded_views = allocate(plan->view_count, sizeof *worker->bonded_views);
        worker->touched = allocate(plan->view_count, sizeof *worker->touched);
    }
}

/* Returns whether this rank owns the compute or may stand in for its owner, and sets `*mate` to the
 * other of the two, or to -1. */
static bool takes_part(const struct engine *engine, const struct sight *sight, int number,
                       int *mate)
{
    const int *mates;
    int count = claims_mates(engine->claims, &mates), owner = engine->layout.owners[number];
    if (owner == engine->rank) {
        *mate = sight_stand_in(sight, number, count, mates);
        return true;
    }
    for (*mate = 0; *mate < count; ++*mate) {
        if (mates[*mate] == owner) {
            int stand_in = sight_stand_in(sight, number, count, mates);
            return stand_in >= 0 && mates[stand_in] == engine->rank;
        }
    }
    return false;
}

static void make_computes(struct engine *engine, const struct sight *sight, const int view_of[])
{
    const struct layout *layout = &engine->layout;
    struct plan *plan = &engine->plan;
    size_t room = 0;
    for (int number = 0; number < layout->grid.count * GRID_PAIRS; number++) {
        struct grid_pair pair;
        int mate;
        if (!takes_part(engine, sight, number, &mate) || !grid_pair(&layout->grid, number, &pair))
            continue;
        int a = view_of[pair.a], b = pair.b < 0 ? -1 : view_of[pair.b];
        plan->computes =
            reserve(plan->computes, &room, plan->compute_count + 1, sizeof *plan->computes);
        struct compute *compute = &plan->computes[plan->compute_count++];
        *compute = (struct compute){.number = number,
                                    .views = {a, b},
                                    .mate = mate,
                                    .owned = layout->owners[number] == engine->rank,
                                    .step = pair.step};
        if (!engine->gpu)
            compute->nonbonded = nonbonded_compute_create(plan->views[a].nonbonded,
                                                          b < 0 ? NULL : plan->views[b].nonbonded);
    }
    plan->offsets = allocate(plan->compute_count, sizeof *plan->offsets);
}

static void make_buffer(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    size_t bytes = 0;
    for (int i = 0; i < plan->view_count; i++)
        bytes += (i < plan->home_count ? inbox_bytes : proxy_bytes)(engine, plan->views[i].patch);
    plan->exchange = exchange_create(engine->comm, bytes, plan->view_count, false);

    char *next = exchange_buffer(plan->exchange);
    for (int i = 0; i < plan->view_count; i++) {
        struct view *view = &plan->views[i];
        if (i < plan->home_count) {
            view->inbox = (float *)next;
            next += inbox_bytes(engine, view->patch);
        } else {
            view->positions = (float *)next;
            view->atoms = (int32_t *)(next + position_bytes(engine, view->patch));
            next += proxy_bytes(engine, view->patch);
        }
    }
    for (int thread = 0; thread < engine->threads; thread++) {
        for (int i = 0; i < plan->view_count; i++) {
            struct bonded_view *bonded = &engine->workers[thread].bonded_views[i];
            bonded->positions = plan->views[i].positions;
            bonded->forces = thread == 0 ? plan->views[i].forces : NULL;
        }
    }
}

/* Every rank can work out where each inbox lies. */
static void address_inboxes(struct engine *engine, const int view_of[])
{
    struct destination *next = allocate(engine->ranks, sizeof *next);
    for (int patch = 0; patch < engine->layout.grid.count; patch++) {
        int home = engine->layout.homes[patch];
        next[home].rank = home;
        if (view_of[patch] >= engine->plan.home_count) {
            struct view *proxy = &engine->plan.views[view_of[patch]];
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
static void subscribe(struct engine *engine, const int view_of[])
{
    struct plan *plan = &engine->plan;
    int count = plan->view_count - plan->home_count, received;
    struct subscription {
        int64_t patch;
        struct destination destination;
    } *mine = allocate(count, sizeof *mine);
    int *homes = allocate(count, sizeof *homes);
    for (int i = 0; i < count; i++) {
        const struct view *proxy = &plan->views[plan->home_count + i];
        size_t offset = (char *)proxy->positions - (char *)exchange_buffer(plan->exchange);
        mine[i] = (struct subscription){proxy->patch, {engine->rank, plan->home_count + i, offset}};
        homes[i] = engine->layout.homes[proxy->patch];
    }
    struct subscription *theirs =
        collective_route(mine, sizeof *mine, count, homes, &received, engine->comm);
    for (int i = 0; i < received; i++)
        plan->views[view_of[theirs[i].patch]].destination_count++;
    for (struct view *home = plan->views; home < plan->views + plan->home_count; home++) {
        home->destinations = allocate(home->destination_count, sizeof *home->destinations);
        home->destination_count = 0;
    }
    for (int i = 0; i < received; i++) {
        struct view *home = &plan->views[view_of[theirs[i].patch]];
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
    int *view_of = allocate(layout->grid.count, sizeof *view_of);
    struct sight sight = sight_create(&layout->grid, engine->ranks, layout->homes, layout->owners);
    choose_views(engine, &sight, view_of);
    make_views(engine, view_of);
    make_computes(engine, &sight, view_of);
    sight_destroy(&sight);
    make_buffer(engine);
    address_inboxes(engine, view_of);
    subscribe(engine, view_of);
    free(view_of);
    plan_follow_cell(engine);
}

void plan_destroy(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    if (!plan->exchange)
        return;
    for (int thread = 0; thread < engine->threads; thread++) {
        struct worker *worker = &engine->workers[thread];
        for (int i = 0; thread > 0 && i < plan->view_count; i++)
            free(worker->bonded_views[i].forces);
        free(worker->bonded_views);
        free(worker->touched);
    }
    for (int i = 0; !engine->gpu && i < plan->compute_count; i++)
        nonbonded_compute_destroy(plan->computes[i].nonbonded);
    for (int i = 0; i < plan->view_count; i++) {
        struct view *view = &plan->views[i];
        exchange_free_channel(view->channel);
        if (view->nonbonded)
            nonbonded_patch_destroy(view->nonbonded);
        free(view->destinations);
        free(view->forces);
        if (i < plan->home_count) {
            constraints_destroy(view->constraints);
            free(view->atoms);
            free(view->positions);
        }
    }
    exchange_destroy(plan->exchange);
    free(plan->offsets);
    free(plan->computes);
    free(plan->views);
    *plan = (struct plan){0};
}

void plan_follow_cell(struct engine *engine)
{
    struct plan *plan = &engine->plan;
    const struct cell *cell = &engine->cell;
    for (int i = 0; i < plan->view_count; i++) {
        struct vector centre = grid_centre(&engine->layout.grid, plan->views[i].patch);
        plan->views[i].origin = vector_add(cell->origin, cell_displacement(cell, centre));
        for (int thread = 0; thread < engine->threads; thread++)
            engine->workers[thread].bonded_views[i].origin = plan->views[i].origin;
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
    for (struct view *home = plan->views; home < plan->views + plan->home_count; home++) {
        for (int i = 0; i < home->destination_count; i++) {
            places[i] = home->destinations[i];
            places[i].offset += position_bytes(engine, home->patch);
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
    for (int i = 0; i < plan->view_count; i++) {
        struct view *view = &plan->views[i];
        view->count = (int)engine->layout.populations[view->patch];
        exchange_free_channel(view->channel);
        view->channel = NULL;
        if (view->count == 0 || view->destination_count == 0)
            continue;
        if (i < plan->home_count) {
            view->channel =
                exchange_multicast(plan->exchange, view->positions, view->count * sizeof(float[3]),
                                   view->destination_count, view->destinations);
        } else {
            size_t floats = (size_t)3 * view->count * engine_layers(engine);
            view->channel =
                exchange_accumulate(plan->exchange, view->forces, floats, view->destinations[0]);
            exchange_wait_any(plan->exchange, 1, &(struct arrival){i, ++view->expected});
        }
    }
}
