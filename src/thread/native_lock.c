#include "thread/native_lock.h"

#include "job/progress.h"
#include "util/futex.h"

#include <assert.h>
#include <linux/membarrier.h>

/* The progress thread mostly leaves within a poll, unless we are keeping it off its core. */
enum { SPINS = 100 };

#define NAP (20 * MICROSECOND)
#define TIME_TO_CLOSE (200 * MILLISECOND)

struct native_lock native_lock;

static _Thread_local int other_depth;
static _Thread_local bool is_progress_thread;

/* Where the kernel refuses, nobody is the owner and every thread has fences of its own. */
void native_lock_start(void)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0)
        native_lock.owner = native_lock_self();
}

/* Orders the owner's earlier stores before its later loads. */
static void barrier(void)
{
    if (native_lock.owner)
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

void native_lock_reclaim(void)
{
    for (int claim, spins = 0; (claim = native_lock.claim) != CLAIM_NONE; spins++) {
        if (claim == CLAIM_KEPT)
            atomic_compare_exchange_strong(&native_lock.claim, &claim, CLAIM_NONE);
        else if (spins < SPINS)
            wait_spin();
        else if (atomic_compare_exchange_strong(&native_lock.claim, &claim, CLAIM_AWAITED))
            futex_wait(&native_lock.claim, CLAIM_AWAITED, FOR_EVER);
    }
}

/* The depth is raised last, so that a signal handler that calls MPI meanwhile waits too. */
void native_lock_enter_other(void)
{
    if (!other_depth) {
        native_lock.others++;
        native_lock_reclaim();
    }
    other_depth++;
}

void native_lock_leave_other(void)
{
    if (!--other_depth)
        native_lock.others--;
}

static void nap(void)
{
    struct timespec time = clock_timespec(NAP);
    nanosleep(&time, NULL);
}

/* A callback may hold a lock of the MPI library's, for which the progress thread may be waiting. */
void native_lock_veto(void)
{
    native_lock.vetoes++;
    int depth = other_depth + (native_lock_self() == native_lock.owner ? native_lock.depth : 0);
    while (native_lock.shared && depth <= 1)
        nap();
}

void native_lock_lift_veto(void)
{
    int left = --native_lock.vetoes;
    assert(left >= 0);
    (void)left;
}

void native_lock_close(void)
{
    native_lock.vetoes++;
    for (int64_t end = clock_now() + TIME_TO_CLOSE;
         (native_lock.shared || native_lock.claim >= CLAIM_TAKEN) && !is_progress_thread &&
         clock_now() < end;)
        nap();
}

void native_lock_forget_others(void)
{
    native_lock.claim = CLAIM_NONE;
    native_lock.shared = false;
}

bool native_lock_is_progress_thread(void)
{
    return is_progress_thread;
}

/* If the MPI library calls an entry point of ours from a poll, that call is a nested one. */
void native_lock_adopt_thread(void)
{
    is_progress_thread = true;
    other_depth = 1;
}

static void set_claim(enum claim next)
{
    if (atomic_exchange(&native_lock.claim, next) == CLAIM_AWAITED)
        futex_wake_all(&native_lock.claim);
}

bool native_lock_try(void)
{
    if (native_lock_is_wanted() || native_lock.vetoes)
        return false;
    if (atomic_exchange(&native_lock.claim, CLAIM_TAKEN) != CLAIM_KEPT)
        barrier();
    if (!native_lock_is_wanted() && !native_lock.vetoes)
        return true;
    set_claim(CLAIM_NONE);
    return false;
}

void native_lock_release(void)
{
    set_claim(CLAIM_KEPT);
}

bool native_lock_try_shared(void)
{
    native_lock.shared = true;
    if (!native_lock.vetoes)
        return true;
    native_lock.shared = false;
    return false;
}

void native_lock_release_shared(void)
{
    native_lock.shared = false;
}
