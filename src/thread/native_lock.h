/* Keeps the progress thread and the program's threads from being in MPI at the same time.
 *
 * The program's threads do not exclude each other. The one that started MPI takes the lock with a
 * plain store and a load, and the progress thread pays for the missing fence with membarrier. That
 * thread only ever tries the lock. test/models/hand_over.pml is the model. */
#ifndef THREAD_NATIVE_LOCK_H
#define THREAD_NATIVE_LOCK_H

#include "stats/attendance.h"
#include "util/base.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum claim {
    CLAIM_NONE,
    CLAIM_KEPT,    /* nobody has come in since the progress thread left, so it needs no barrier */
    CLAIM_TAKEN,   /* the progress thread is in MPI, or is finding out whether it may be */
    CLAIM_AWAITED, /* and somebody sleeps until it leaves */
};

struct native_lock {
    atomic_uintptr_t owner; /* takes the short way; 0 for nobody */
    atomic_int depth;       /* of the owner's calls, which nest through callbacks */
    atomic_int claim;       /* the progress thread's */
    atomic_int others;      /* threads in MPI besides the owner */
    atomic_int vetoes;
    atomic_bool shared; /* the progress thread is in MPI beside the program's threads */
};

extern struct native_lock native_lock __attribute__((visibility("hidden")));

/* The first statement of an entry point, which then holds the lock until it returns. */
#define ENTER_MPI                                                                                  \
    __attribute__((cleanup(native_lock_leave), unused)) const bool is_owner_ = native_lock_enter()

void native_lock_reclaim(void);
void native_lock_enter_other(void);
void native_lock_leave_other(void);

/* pthread_self is a call through the PLT, and older compilers lack the other. */
ALWAYS_INLINE uintptr_t native_lock_self(void)
{
#if __GNUC__ >= 11 || __clang_major__ >= 14
    return (uintptr_t)__builtin_thread_pointer();
#else
    return pthread_self();
#endif
}

ALWAYS_INLINE void native_lock_nest(int change)
{
    int depth = atomic_load_explicit(&native_lock.depth, memory_order_relaxed);
    atomic_store_explicit(&native_lock.depth, depth + change, memory_order_release);
}

ALWAYS_INLINE bool native_lock_enter(void)
{
    if (__builtin_expect(attendance != NULL, 0))
        attendance_enter();
    if (__builtin_expect(native_lock_self() !=
                             atomic_load_explicit(&native_lock.owner, memory_order_relaxed),
                         0)) {
        native_lock_enter_other();
        return false;
    }
    native_lock_nest(1);
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(atomic_load_explicit(&native_lock.claim, memory_order_acquire),
                         CLAIM_NONE))
        native_lock_reclaim();
    return true;
}

ALWAYS_INLINE void native_lock_leave(const bool *is_owner)
{
    if (__builtin_expect(*is_owner, 1))
        native_lock_nest(-1);
    else
        native_lock_leave_other();
    if (__builtin_expect(attendance != NULL, 0) && !native_lock.depth && !native_lock.others)
        attendance_leave();
}

/* Makes the caller the owner. It is best called while the process has one thread, since the kernel
 * otherwise takes milliseconds to allow the barrier. */
void native_lock_start(void);

/* While any veto stands the progress thread stays out of MPI, because a poll might run one of the
 * program's callbacks. Whoever adds one holds the lock. */
void native_lock_veto(void);
void native_lock_lift_veto(void);

/* Adds a veto from a thread that may hold any lock, and waits a short while for it to hold. */
void native_lock_close(void);

/* In the child of a fork that was made under the lock. */
void native_lock_forget_others(void);

bool native_lock_is_progress_thread(void);

/* The rest is for the progress thread, which calls this first. */
void native_lock_adopt_thread(void);

bool native_lock_try(void);
void native_lock_release(void);

/* Returns whether a thread of the program is in MPI, or waits to be. */
static inline bool native_lock_is_wanted(void)
{
    return native_lock.depth || native_lock.others;
}

/* Under MPI_THREAD_MULTIPLE: goes in beside the program's threads, unless there is a veto. */
bool native_lock_try_shared(void);
void native_lock_release_shared(void);

#endif
