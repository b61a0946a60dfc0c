#include "stats/attendance.h"

#include <pthread.h>

_Atomic int64_t *attendance;

static _Atomic int64_t saved;

void attendance_enter(void)
{
    int64_t served = atomic_exchange(attendance, ATTENDANCE_IN_MPI);
    if (served > ATTENDANCE_ABSENT)
        saved += clock_now() - served;
}

void attendance_leave(void)
{
    atomic_store_explicit(attendance, ATTENDANCE_ABSENT, memory_order_relaxed);
}

static void forget(void)
{
    attendance = NULL;
}

void attendance_start(_Atomic int64_t *word)
{
    attendance = word;
    pthread_atfork(NULL, NULL, forget);
}

int64_t attendance_stop(void)
{
    forget();
    return saved;
}
