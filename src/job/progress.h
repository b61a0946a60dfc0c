/* Waiting without keeping the core from the process that we wait for. */
#ifndef JOB_PROGRESS_H
#define JOB_PROGRESS_H

#include <mpi.h>
#include <stdint.h>

/* One wait's history. Start it zeroed. */
struct wait {
    unsigned pauses;
    int64_t since;       /* the last sign of progress */
    int64_t began, told; /* for stuck.h: when, and how long it had lasted at the last message */
};

/* The pause between two looks at what we wait for. The caller does not hold the guard. */
void wait_pause(struct wait *wait);

/* The same for a caller that holds the guard, which is dropped meanwhile. */
void wait_pause_guarded(struct wait *wait);

/* Gives the core up for about this long. The caller holds the guard, which is dropped meanwhile. */
void wait_sleep_guarded(int64_t time);

/* Between two looks at a cache line that another core is about to write. */
static inline void wait_spin(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Lets the host MPI advance the program's own messages. */
void wait_drive_host(void);

/* A polite MPI_Waitall. `what` is for stuck.h. The caller does not hold the guard. Returns an MPI
 * error code. */
int wait_for_requests(int count, MPI_Request *requests, const char *what);

#define WAIT_FOR_START "the other processes to start"
#define WAIT_FOR_END "the other processes to end"
#define WAIT_FOR_WINDOW "the other ranks of a communicator to make a window"

#endif
