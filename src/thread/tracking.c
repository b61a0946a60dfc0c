#include "thread/tracking.h"

#include "thread/first_pause.h"
#include "thread/native_lock.h"
#include "util/base.h"
#include "util/log.h"
#include "util/map.h"

#include <stdlib.h>

/* An entry is a word: the traits, and these. */
enum { KNOWN = 16, ACTIVE = 32 };

/* The second has the other requests with an operator of the program's. A call that may free one
 * first takes its entry out, since another thread can then get the same handle. */
static struct map persistent, vetoing;
static bool is_enabled;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct tracking_counts tracking_counts;

void tracking_enable(void)
{
    is_enabled = true;
}

/* Not the global lock, which a callback's thread may be holding. */
static void lock(void)
{
    if (global_lock_needed)
        pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    atomic_store_explicit(&tracking_counts.persistent, (int)persistent.count, memory_order_relaxed);
    atomic_store_explicit(&tracking_counts.vetoing, (int)vetoing.count, memory_order_relaxed);
    if (global_lock_needed)
        pthread_mutex_unlock(&mutex);
}

static uint64_t find(const struct map *map, MPI_Request request)
{
    return (uintptr_t)map_find(map, (uintptr_t)request);
}

static void put(struct map *map, MPI_Request request, uint64_t entry)
{
    map_put(map, (uintptr_t)request, (void *)(uintptr_t)(entry | KNOWN));
}

static uint64_t take(struct map *map, MPI_Request request)
{
    uint64_t entry = find(map, request);
    if (entry)
        map_remove(map, (uintptr_t)request);
    return entry;
}

static void lift_veto_of(uint64_t entry)
{
    if (entry & TRAIT_OWN_OPERATOR)
        native_lock_lift_veto();
}

static bool is_predefined(MPI_Op op)
{
    return op == MPI_SUM || op == MPI_MAX || op == MPI_MIN || op == MPI_PROD || op == MPI_LAND ||
           op == MPI_LOR || op == MPI_LXOR || op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR ||
           op == MPI_MAXLOC || op == MPI_MINLOC;
}

unsigned tracking_begin_reduction(MPI_Op op)
{
    if (!is_enabled || is_predefined(op))
        return 0;
    native_lock_veto();
    return TRAIT_OWN_OPERATOR;
}

int tracking_end_reduction(int error, unsigned traits)
{
    lift_veto_of(traits);
    return error;
}

/* MPICH gives one handle to all requests that are complete from the start. */
static void put_vetoing(MPI_Request request)
{
    lift_veto_of(find(&vetoing, request));
    put(&vetoing, request, TRAIT_OWN_OPERATOR);
}

void tracking_add_special(int error, const MPI_Request *request, unsigned traits)
{
    if (error || traits & TRAIT_PERSISTENT)
        lift_veto_of(traits);
    if (error || !is_enabled)
        return;
    lock();
    if (traits & TRAIT_PERSISTENT)
        put(&persistent, *request, traits);
    else if (traits & TRAIT_OWN_OPERATOR)
        put_vetoing(*request);
    unlock();
    if (traits == TRAIT_BUFFERED)
        demand_add_orphan();
    if (!(traits & TRAIT_PERSISTENT))
        demand_add(&demand.requests, 1);
    first_pause_check();
}

static void activate(int count, const MPI_Request *requests)
{
    int started = 0, vetoes = 0;
    uint64_t traits = 0;
    lock();
    for (int i = 0; i < count; i++) {
        uint64_t entry = find(&persistent, requests[i]);
        if (!entry || entry & ACTIVE)
            continue;
        put(&persistent, requests[i], entry | ACTIVE);
        started++;
        vetoes += (entry & TRAIT_OWN_OPERATOR) != 0;
        traits |= entry;
    }
    unlock();
    while (vetoes-- > 0)
        native_lock_veto();
    if (traits & TRAIT_BUFFERED)
        demand_add_orphan();
    if (traits & TRAIT_REDUCES)
        demand_note_floating_point_mode();
    demand_add(&demand.requests, started);
    first_pause_check();
}

/* Open MPI gives a send a new handle if its last message is still under way. */
static void follow_handles(int count, const MPI_Request *before, const MPI_Request *after)
{
    for (int i = 0; i < count; i++) {
        if (before[i] == after[i])
            continue;
        lock();
        uint64_t entry = take(&persistent, before[i]);
        if (entry)
            put(&persistent, after[i], entry);
        unlock();
    }
}

int tracking_start(int count, MPI_Request *requests, bool is_all)
{
    enum { FEW = 64 };
    int known = requests && count > 0 && tracking_counts.persistent ? count : 0;
    MPI_Request few[FEW], *before = known > FEW ? allocate_or_die(known, sizeof *few) : few;
    for (int i = 0; i < known; i++)
        before[i] = requests[i];
    if (known)
        activate(known, requests);
    int error = is_all ? PMPI_Startall(count, requests) : PMPI_Start(requests);
    follow_handles(known, before, requests);
    if (before != few)
        free(before);
    return error;
}

void tracking_deactivate(int count, const MPI_Request *requests, const int *indices)
{
    int ended = 0;
    lock();
    for (int i = 0; i < count; i++) {
        MPI_Request request = requests[indices ? indices[i] : i];
        uint64_t entry = find(&persistent, request);
        if (!(entry & ACTIVE))
            continue;
        put(&persistent, request, entry & ~(uint64_t)ACTIVE);
        lift_veto_of(entry);
        ended++;
    }
    unlock();
    demand_add(&demand.requests, -ended);
}

bool *tracking_take_vetoes(int count, const MPI_Request *requests)
{
    bool *vetoes = NULL;
    lock();
    for (int i = 0; i < count; i++) {
        if (!take(&vetoing, requests[i]))
            continue;
        if (!vetoes)
            vetoes = allocate_or_die(count, sizeof *vetoes);
        vetoes[i] = true;
    }
    unlock();
    return vetoes;
}

void tracking_return_vetoes(int count, const MPI_Request *requests, bool *vetoes)
{
    lock();
    for (int i = 0; i < count; i++) {
        if (vetoes[i] && requests[i] == MPI_REQUEST_NULL)
            native_lock_lift_veto();
        else if (vetoes[i])
            put_vetoing(requests[i]);
    }
    unlock();
    free(vetoes);
}

/* If a collective is freed before its end, its veto stands for good. */
int tracking_free(MPI_Request *request)
{
    if (!request || !is_enabled)
        return PMPI_Request_free(request);
    lock();
    uint64_t entry = take(&persistent, *request);
    entry = entry ? entry : take(&vetoing, *request);
    unlock();
    int error = PMPI_Request_free(request);
    if (error && entry) {
        lock();
        put(entry & TRAIT_PERSISTENT ? &persistent : &vetoing, *request, entry);
        unlock();
    } else if (!error && (entry & (TRAIT_PERSISTENT | ACTIVE)) != TRAIT_PERSISTENT) {
        demand_add(&demand.requests, -1);
        demand_add_orphan();
    }
    return error;
}
