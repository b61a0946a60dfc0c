#include "thread/tracking.h"

#include "job/native.h"
#include "thread/native_lock.h"
#include "util/base.h"
#include "util/log.h"
#include "util/map.h"

#include <stdlib.h>

/* An entry is a word: the traits, these, and an error in the upper half. */
enum { KNOWN = 16, ACTIVE = 32, ERROR_SHIFT = 32 };

/* The special ones are those with an operator or a file that are not persistent. A call that may
 * free one first takes its entry out, since another thread can then get the same handle. */
static struct map persistent, special;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct tracking_counts tracking_counts;

/* Not the global lock, which a callback's thread may be holding. */
static void lock(void)
{
    if (global_lock_needed)
        pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    atomic_store_explicit(&tracking_counts.persistent, (int)persistent.count, memory_order_relaxed);
    atomic_store_explicit(&tracking_counts.special, (int)special.count, memory_order_relaxed);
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
    if (is_predefined(op))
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
static void put_special(MPI_Request request, uint64_t entry)
{
    lift_veto_of(find(&special, request));
    put(&special, request, entry);
}

void tracking_add_special(int error, const MPI_Request *request, unsigned traits)
{
    if (error || traits & TRAIT_PERSISTENT)
        lift_veto_of(traits);
    if (error)
        return;
    lock();
    if (traits & TRAIT_PERSISTENT)
        put(&persistent, *request, traits);
    else if (traits & TRAIT_OWN_OPERATOR || (traits & TRAIT_FILE && native.must_test_file_requests))
        put_special(*request, traits);
    unlock();
    if (traits == TRAIT_BUFFERED)
        demand_add_orphan();
    if (!(traits & TRAIT_PERSISTENT))
        demand_add(&demand.requests, 1);
}

void tracking_start(int count, const MPI_Request *requests)
{
    int started = 0, vetoes = 0;
    lock();
    for (int i = 0; requests && i < count; i++) {
        uint64_t entry = find(&persistent, requests[i]);
        if (!entry || entry & ACTIVE)
            continue;
        put(&persistent, requests[i], entry | ACTIVE);
        started++;
        vetoes += (entry & TRAIT_OWN_OPERATOR) != 0;
        if (entry & TRAIT_BUFFERED)
            demand_add_orphan();
    }
    unlock();
    while (vetoes-- > 0)
        native_lock_veto();
    demand_add(&demand.requests, started);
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

uint64_t *tracking_take_special(int count, const MPI_Request *requests, int *error)
{
    uint64_t *taken = NULL;
    lock();
    for (int i = 0; i < count; i++) {
        uint64_t entry = take(&special, requests[i]);
        if (!entry)
            continue;
        if (!taken)
            taken = allocate_or_die(count, sizeof *taken);
        taken[i] = entry;
        if (!*error && entry >> ERROR_SHIFT) {
            *error = (int)(entry >> ERROR_SHIFT);
            taken[i] = 0;
        }
    }
    unlock();
    return taken;
}

void tracking_return_special(int count, const MPI_Request *requests, uint64_t *taken)
{
    lock();
    for (int i = 0; i < count; i++) {
        if (requests[i] == MPI_REQUEST_NULL)
            lift_veto_of(taken[i]);
        else if (taken[i])
            put_special(requests[i], taken[i]);
    }
    unlock();
    free(taken);
}

/* If a collective is freed before its end, its veto stands for good. */
int tracking_free(MPI_Request *request)
{
    if (!request)
        return PMPI_Request_free(request);
    lock();
    uint64_t entry = take(&persistent, *request);
    entry = entry ? entry : take(&special, *request);
    unlock();
    int error = PMPI_Request_free(request);
    if (error && entry) {
        lock();
        put(entry & TRAIT_PERSISTENT ? &persistent : &special, *request, entry);
        unlock();
    } else if (!error && (entry & (TRAIT_PERSISTENT | ACTIVE)) != TRAIT_PERSISTENT) {
        demand_add(&demand.requests, -1);
        demand_add_orphan();
    }
    return error;
}

int tracking_list_files(MPI_Request *requests, int most)
{
    int count = 0;
    for (size_t i = 0; special.count && i < special.capacity && count < most; i++)
        if ((uintptr_t)special.entries[i].value == (KNOWN | TRAIT_FILE))
            requests[count++] = (MPI_Request)special.entries[i].key;
    return count;
}

void tracking_hold_error(MPI_Request request, int error)
{
    put(&special, request, TRAIT_FILE | (uint64_t)(unsigned)error << ERROR_SHIFT);
}
