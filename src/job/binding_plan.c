#include "job/binding_plan.h"

#include "util/log.h"

#include <stdlib.h>

enum { ANYWHERE = -1 };

/* Claims a core or hardware thread that `allowed` reaches and that nobody has any part of.
 * Ranks search from the bottom and ghosts from the top, as the ghosts are the last processes. */
static hwloc_obj_t claim(hwloc_topology_t topology, hwloc_obj_type_t type, bool from_top,
                         hwloc_const_bitmap_t allowed, hwloc_bitmap_t taken)
{
    int depth = hwloc_get_type_or_below_depth(topology, type);
    unsigned count = hwloc_get_nbobjs_by_depth(topology, depth);
    for (unsigned i = 0; i < count; i++) {
        hwloc_obj_t place = hwloc_get_obj_by_depth(topology, depth, from_top ? count - 1 - i : i);
        if (!hwloc_bitmap_intersects(place->cpuset, allowed) ||
            hwloc_bitmap_intersects(place->cpuset, taken))
            continue;
        int cpu = hwloc_bitmap_first(place->cpuset);
        while (!hwloc_bitmap_isset(allowed, cpu))
            cpu = hwloc_bitmap_next(place->cpuset, cpu);
        hwloc_bitmap_set(taken, cpu);
        return place;
    }
    return NULL;
}

struct plan {
    hwloc_topology_t topology;
    struct binding *bindings;
    int count;
    hwloc_bitmap_t taken, scratch;
    hwloc_const_bitmap_t *domains; /* the CPUs of each */
    int domain_count;
    int *homes; /* by binding: the domain that holds it, or ANYWHERE */
};

/* Memory of several kinds, such as HBM beside DRAM, makes NUMA nodes with the same CPUs. */
static void list_domains(struct plan *plan)
{
    int most = hwloc_get_nbobjs_by_type(plan->topology, HWLOC_OBJ_NUMANODE);
    plan->domains = allocate_or_die(most, sizeof(hwloc_const_bitmap_t));
    hwloc_bitmap_zero(plan->scratch);
    for (int i = 0; i < most; i++) {
        hwloc_const_bitmap_t cpus =
            hwloc_get_obj_by_type(plan->topology, HWLOC_OBJ_NUMANODE, i)->cpuset;
        if (hwloc_bitmap_iszero(cpus) || hwloc_bitmap_intersects(cpus, plan->scratch))
            continue;
        hwloc_bitmap_or(plan->scratch, plan->scratch, cpus);
        plan->domains[plan->domain_count++] = cpus;
    }
}

static int domain_holding(const struct plan *plan, hwloc_const_bitmap_t cpus)
{
    for (int domain = 0; domain < plan->domain_count && !hwloc_bitmap_iszero(cpus); domain++)
        if (hwloc_bitmap_isincluded(cpus, plan->domains[domain]))
            return domain;
    return ANYWHERE;
}

/* Returns those of `cpus` that are in the domain, until the next call. */
static hwloc_bitmap_t within(struct plan *plan, hwloc_const_bitmap_t cpus, int domain)
{
    hwloc_bitmap_and(plan->scratch, cpus, domain == ANYWHERE ? cpus : plan->domains[domain]);
    return plan->scratch;
}

/* Linux spreads unbound ranks out, so they leave room in every domain. */
static int emptiest_domain(struct plan *plan, hwloc_const_bitmap_t cpus)
{
    int emptiest = ANYWHERE, most = 0;
    for (int domain = 0; domain < plan->domain_count; domain++) {
        hwloc_bitmap_t vacant = within(plan, cpus, domain);
        hwloc_bitmap_andnot(vacant, vacant, plan->taken);
        if (hwloc_bitmap_weight(vacant) > most) {
            most = hwloc_bitmap_weight(vacant);
            emptiest = domain;
        }
    }
    return emptiest;
}

static bool binding_rank(struct plan *plan, const struct binding *rank)
{
    for (int thread = 0; thread < rank->threads; thread++) {
        hwloc_const_bitmap_t near = within(plan, rank->cpus, emptiest_domain(plan, rank->cpus));
        if (!claim(plan->topology, HWLOC_OBJ_CORE, false, near, plan->taken) &&
            !claim(plan->topology, HWLOC_OBJ_CORE, false, rank->cpus, plan->taken) &&
            !claim(plan->topology, HWLOC_OBJ_PU, false, rank->cpus, plan->taken))
            return false;
    }
    return true;
}

/* Counts the node's ranks or ghosts at home in a domain. */
static int count_in(const struct plan *plan, int node, int domain, bool ghosts)
{
    int count = 0;
    for (int i = 0; i < plan->count; i++)
        count += plan->bindings[i].node == node && plan->homes[i] == domain &&
                 (plan->bindings[i].threads == 0) == ghosts;
    return count;
}

/* That with the most ranks for each ghost, unbound ones being everywhere alike. */
static int neediest_domain(const struct plan *plan, const struct binding *ghost)
{
    int neediest = ANYWHERE, unbound = count_in(plan, ghost->node, ANYWHERE, false);
    double most = 0;
    for (int domain = 0; domain < plan->domain_count; domain++) {
        double ranks =
            count_in(plan, ghost->node, domain, false) + (double)unbound / plan->domain_count;
        double need = ranks / (2 * count_in(plan, ghost->node, domain, true) + 1);
        if (need > 0 && need >= most &&
            hwloc_bitmap_intersects(ghost->cpus, plan->domains[domain])) {
            most = need;
            neediest = domain;
        }
    }
    return neediest;
}

static bool has_siblings(const struct plan *plan, const struct binding *ghost)
{
    for (const struct binding *binding = plan->bindings; binding < plan->bindings + plan->count;
         binding++)
        if (binding != ghost && binding->node == ghost->node && binding->threads == 0)
            return true;
    return false;
}

/* A core of its own is worth more than nearness. */
static bool binding_ghost(struct plan *plan, struct binding *ghost)
{
    static const hwloc_obj_type_t types[] = {
        [BINDING_THREAD] = HWLOC_OBJ_PU, [BINDING_CORE] = HWLOC_OBJ_CORE};
    int *home = &plan->homes[ghost - plan->bindings];
    if (*home == ANYWHERE)
        *home = neediest_domain(plan, ghost);
    hwloc_const_bitmap_t near = within(plan, ghost->cpus, *home);
    hwloc_obj_t place = NULL;
    for (ghost->kind = BINDING_CORE; ghost->kind != BINDING_SHARED; ghost->kind--) {
        place = claim(plan->topology, types[ghost->kind], true, near, plan->taken);
        if (!place)
            place = claim(plan->topology, types[ghost->kind], true, ghost->cpus, plan->taken);
        if (place)
            break;
    }
    if (place || has_siblings(plan, ghost))
        hwloc_bitmap_and(ghost->cpus, ghost->cpus, place ? place->cpuset : near);
    *home = domain_holding(plan, ghost->cpus);
    return place != NULL;
}

/* Returns the domain whose ghosts serve the rank, or ANYWHERE if all of its node's do. */
static int pool_of(const struct plan *plan, int rank)
{
    int home = plan->homes[rank];
    return count_in(plan, plan->bindings[rank].node, home, true) > 0 ? home : ANYWHERE;
}

/* The ranks of a pool are dealt out to its ghosts in blocks. */
static int choose_ghost(const struct plan *plan, const int *pools, int rank)
{
    int position = 0, ranks = 0, ghosts = 0, pool = pools[rank];
    int *candidates = allocate_or_die(plan->count, sizeof *candidates);
    for (int i = 0; i < plan->count; i++) {
        if (plan->bindings[i].node != plan->bindings[rank].node)
            continue;
        if (plan->bindings[i].threads > 0 && pools[i] == pool) {
            position += i < rank;
            ranks++;
        } else if (plan->bindings[i].threads == 0 && (pool == ANYWHERE || plan->homes[i] == pool)) {
            candidates[ghosts++] = i;
        }
    }
    int ghost = ghosts > 0 && ranks > 0 ? candidates[position * ghosts / ranks] : -1;
    free(candidates);
    return ghost;
}

static void deal_ranks(const struct plan *plan)
{
    int *pools = allocate_or_die(plan->count, sizeof *pools);
    for (int i = 0; i < plan->count; i++)
        pools[i] = pool_of(plan, i);
    for (int i = 0; i < plan->count; i++)
        plan->bindings[i].ghost = plan->bindings[i].threads > 0 ? choose_ghost(plan, pools, i) : -1;
    free(pools);
}

/* Ranks choose before ghosts, and whoever has the fewest choices goes first. */
static int by_turn(const void *left, const void *right)
{
    const struct binding *a = *(struct binding *const *)left, *b = *(struct binding *const *)right;
    if (!a->threads != !b->threads)
        return a->threads ? -1 : 1;
    int difference = hwloc_bitmap_weight(a->cpus) - hwloc_bitmap_weight(b->cpus);
    return difference ? difference : (int)(a - b);
}

enum shortage binding_plan(hwloc_topology_t topology, struct binding *bindings, int count)
{
    struct binding **turns = allocate_or_die(count, sizeof(struct binding *));
    for (int i = 0; i < count; i++)
        turns[i] = &bindings[i];
    qsort(turns, count, sizeof(struct binding *), by_turn);

    struct plan plan = {topology,
                        bindings,
                        count,
                        hwloc_bitmap_alloc(),
                        hwloc_bitmap_alloc(),
                        .homes = allocate_or_die(count, sizeof(int))};
    list_domains(&plan);
    for (int i = 0; i < count; i++)
        plan.homes[i] = domain_holding(&plan, bindings[i].cpus);
    enum shortage shortage = SHORT_OF_NONE;
    for (int i = 0; i < count; i++) {
        if (turns[i]->threads && !binding_rank(&plan, turns[i]))
            shortage = SHORT_FOR_RANKS;
        if (!turns[i]->threads && !binding_ghost(&plan, turns[i]) && shortage == SHORT_OF_NONE)
            shortage = SHORT_FOR_GHOSTS;
    }
    deal_ranks(&plan);
    free(plan.homes);
    free(plan.domains);
    hwloc_bitmap_free(plan.scratch);
    hwloc_bitmap_free(plan.taken);
    free(turns);
    return shortage;
}
