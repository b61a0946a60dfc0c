#include "md/domain/migrate.h"

#include "md/balance/balance.h"
#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/domain/layout.h"
#include "md/domain/plan.h"
#include "md/forces/added.h"
#include "md/forces/schedule.h"
#include "md/patch/home.h"

#include <stdlib.h>
#include <string.h>

/* In fs. An atom's speed at one migration says little about any later time. */
#define LONGEST_CYCLE 50.0

enum { COUNT_STRAYS, COUNT_FAULTS, COUNT_TERMS };

struct migrant {
    int32_t number, patch, group_size;
    struct vector position, velocity;
};

/* The patch of each group, at the index of its parent; -1 once it has left. */
struct targets {
    int *patches;
    size_t room;
};

/* Collective. In Å/fs. A hydrogen is fast, but stays with its parent. */
static double fastest_parent(const struct engine *engine)
{
    const struct atom_state *atoms = &engine->atoms;
    double greatest = 0;
    for (int i = 0; i < atoms->count; i += atoms->group_sizes[i]) {
        double squared = vector_dot(atoms->velocities[i], atoms->velocities[i]);
        greatest = squared > greatest ? squared : greatest;
    }
    collective_reduce(&greatest, 1, MPI_DOUBLE, MPI_MAX, engine->comm);
    return sqrt(greatest);
}

int migrate_period(const struct engine *engine)
{
    double duration = fmin(LONGEST_CYCLE, layout_allowed_drift(engine) / fastest_parent(engine));
    int cycle = engine->fixed.steps_per_cycle;
    int period = (int)fmax(1, fmin(cycle, duration / engine->run.timestep));
    while (cycle % period)
        period--;
    return period;
}

/* Collective. Finds the targets and the populations, and returns the counts that came with them. */
static const int64_t *count_atoms(struct engine *engine, struct targets *targets)
{
    const struct atom_state *atoms = &engine->atoms;
    struct layout *layout = &engine->layout;
    int strays = 0;
#pragma omp parallel for reduction(+ : strays) if (engine->threads > 1)
    for (int i = 0; i < atoms->count; i++) {
        bool stray = false;
        if (atoms->group_sizes[i])
            targets->patches[i] =
                grid_locate(&layout->grid, &engine->cell, atoms->positions[i], &stray);
        strays += stray;
    }
    memset(layout->populations, 0, layout->grid.count * sizeof *layout->populations);
    for (int i = 0; i < atoms->count; i += atoms->group_sizes[i])
        layout->populations[targets->patches[i]] += atoms->group_sizes[i];

    int64_t *counts = layout->populations + layout->grid.count;
    counts[COUNT_STRAYS] = strays;
    counts[COUNT_FAULTS] = engine_has_fault(engine);
    counts[COUNT_TERMS] = engine->terms;
    collective_reduce(layout->populations, layout->grid.count + LAYOUT_SPARE_COUNTS, MPI_INT64_T,
                      MPI_SUM, engine->comm);
    return counts;
}

static bool check_populations(const struct engine *engine, bool *outgrown)
{
    const struct layout *layout = &engine->layout;
    for (int patch = 0; patch < layout->grid.count; patch++) {
        if (layout->populations[patch] > NONBONDED_MAX_PATCH_ATOMS)
            return fail("a patch holds %d atoms, and the limit is %d. Use a shorter cutoff or "
                        "margin, or check the coordinates and the cell.",
                        (int)layout->populations[patch], NONBONDED_MAX_PATCH_ATOMS);
        *outgrown |= layout->populations[patch] > layout->capacities[patch];
    }
    return true;
}

/* Those that arrive are appended to the atom_state. */
static void exchange_groups(struct engine *engine, struct targets *targets)
{
    struct atom_state *atoms = &engine->atoms;
    const int *homes = engine->layout.homes;
    int leaving = 0, arriving;
    for (int i = 0; i < atoms->count; i += atoms->group_sizes[i])
        if (homes[targets->patches[i]] != engine->rank)
            leaving += atoms->group_sizes[i];
    struct migrant *out = allocate(leaving, sizeof *out);
    int *ranks = allocate(leaving, sizeof *ranks);
    for (int parent = 0, n = 0; n < leaving; parent += atoms->group_sizes[parent]) {
        int patch = targets->patches[parent];
        if (homes[patch] == engine->rank)
            continue;
        targets->patches[parent] = -1;
        for (int i = parent; i < parent + atoms->group_sizes[parent]; i++) {
            ranks[n] = homes[patch];
            out[n++] = (struct migrant){atoms->numbers[i], patch, atoms->group_sizes[i],
                                        atoms->positions[i], atoms->velocities[i]};
        }
    }
    struct migrant *in =
        collective_route(out, sizeof *out, leaving, ranks, &arriving, engine->comm);
    atoms_reserve(atoms, atoms->count + arriving);
    targets->patches =
        reserve(targets->patches, &targets->room, atoms->count + arriving, sizeof(int));
    for (int n = 0; n < arriving; n++) {
        int i = atoms->count++;
        targets->patches[i] = in[n].patch;
        atoms->numbers[i] = in[n].number;
        atoms->group_sizes[i] = (uint8_t)in[n].group_size;
        atoms->positions[i] = in[n].position;
        atoms->velocities[i] = in[n].velocity;
    }
    free(in);
    free(ranks);
    free(out);
}

/* Each home's groups, from keys[home->first] to just before keys[ends[home->patch]]. A key sorts
 * waters first, for SETTLE, and then by number, so that the order owes nothing to the past. Its low
 * half is the group's index in the old atom_state. */
struct group_order {
    uint64_t *keys;
    int *ends;
};

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void fill_home(struct engine *engine, struct local_patch *home, struct worker *worker,
                      const void *context)
{
    const struct group_order *order = context;
    const struct atom_state *from = &engine->spare_atoms;
    struct atom_state *to = &engine->atoms;
    int end = order->ends[home->id], next = home->first;
    qsort(order->keys + home->first, end - home->first, sizeof *order->keys, ascending);
    for (int k = home->first; k < end; k++) {
        uint32_t parent = (uint32_t)order->keys[k];
        for (uint32_t i = parent; i < parent + from->group_sizes[parent]; i++, next++) {
            to->numbers[next] = from->numbers[i];
            to->group_sizes[next] = from->group_sizes[i];
            to->positions[next] = from->positions[i];
            to->velocities[next] = from->velocities[i];
        }
    }
    home_arrange(engine, home, worker, NULL);
    home_fill_data(engine, home, worker, NULL);
}

static void sort_into_homes(struct engine *engine, const struct targets *targets)
{
    struct plan *plan = &engine->plan;
    struct group_order order = {.ends = allocate(engine->layout.grid.count, sizeof *order.ends)};
    int count = 0, largest = 0;
    for (struct local_patch *home = plan->patches; home < plan->patches + plan->home_count;
         home++) {
        home->first = order.ends[home->id] = count;
        home->count = (int)engine->layout.populations[home->id];
        count += home->count;
        largest = home->count > largest ? home->count : largest;
    }
    for (struct worker *worker = engine->workers; worker < engine->workers + engine->threads;
         worker++)
        worker->scratch =
            reserve(worker->scratch, &worker->scratch_room, largest, sizeof *worker->scratch);

    struct atom_state old = engine->atoms;
    engine->atoms = engine->spare_atoms;
    engine->spare_atoms = old;
    engine->atoms.count = count;
    atoms_reserve(&engine->atoms, count);
    atom_data_reserve(&engine->atom_data, count);
    order.keys = allocate(count, sizeof *order.keys);
    for (int i = 0; i < old.count; i += old.group_sizes[i]) {
        if (targets->patches[i] < 0)
            continue;
        uint64_t solute = !(engine->system->flags[old.numbers[i]] & ATOM_WATER);
        order.keys[order.ends[targets->patches[i]]++] =
            solute << 63 | (uint64_t)old.numbers[i] << 32 | (uint64_t)i;
    }
    engine_for_each_home(engine, fill_home, &order);
    free(order.keys);
    free(order.ends);
}

static bool move_atoms(struct engine *engine, struct targets *targets)
{
    bool new_grid = engine->positions_loaded || layout_is_stale(engine);
    if (new_grid && !(engine_check(engine) && layout_choose_grid(engine)))
        return false;
    const int64_t *counts = count_atoms(engine, targets);
    bool terms_lost = counts[COUNT_TERMS] != bonded_term_total(engine->system, false);
    if ((counts[COUNT_FAULTS] || terms_lost) && !engine_check(engine))
        return false;
    if (counts[COUNT_STRAYS]) {
        new_grid = true;
        if (!layout_choose_grid(engine))
            return false;
        count_atoms(engine, targets);
    }
    bool new_plan = new_grid;
    if (!check_populations(engine, &new_plan))
        return false;
    if (new_grid) {
        layout_choose_ranks(engine);
        balance_restart(engine);
    } else {
        new_plan |= balance_if_due(engine);
    }
    exchange_groups(engine, targets);
    if (new_plan) {
        plan_destroy(engine);
        plan_create(engine);
    }
    sort_into_homes(engine, targets);
    plan_connect(engine);
    schedule_rebuild(engine);
    added_assign(engine);
    if (new_plan)
        balance_begin_measuring(engine);
    return true;
}

bool migrate(struct engine *engine)
{
    timer_begin(PHASE_MIGRATE);
    struct targets targets = {0};
    targets.patches = reserve(NULL, &targets.room, engine->atoms.count, sizeof(int));
    bool ok = move_atoms(engine, &targets);
    free(targets.patches);
    engine->steps_in_place = 0;
    engine->minimized_in_place = false;
    timer_end();
    return ok;
}
