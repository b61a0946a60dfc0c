/* The progress engine: one function that advances all that this process owes, and one loop that
 * waits on it. Unless a function says otherwise, the caller holds the global lock. */
#ifndef JOB_PROGRESS_H
#define JOB_PROGRESS_H

#include "job/stuck.h"
#include "util/global_lock.h"

enum progress { PROGRESS_IDLE, PROGRESS_POLLED /* the MPI library, in vain */, PROGRESS_MADE };

/* Something that has work to do: a rank's origin, or a server. */
struct progress_source {
    void *state;
    enum progress (*advance)(void *state); /* never waits; may be NULL */
    /* Returns how long another process of this machine will take to copy what we have sent it, or 0
     * if that is not worth giving up the core for. May be NULL. */
    int64_t (*copy_time)(const void *state);
    /* Returns whether a ghost of this machine has work, and so needs a core. May be NULL. */
    bool (*awaits_ghost)(const void *state);
    struct progress_source *next;
};

void progress_register(struct progress_source *source);
void progress_deregister(struct progress_source *source);

/* Advances every source and the MPI library once. Returns whether any source has moved. */
bool progress(void);

/* For a source: the time, which may be some polls old. */
int64_t progress_time(void);

/* Counts those calls. */
unsigned progress_calls(void);

/* Returns the number of the wait from which this thread is making progress, or 0. The global lock
 * is not needed. */
uint64_t progress_current_wait(void);

/* Meanwhile the MPI library may run the program's callbacks, such as a reduction's operator, and
 * those may call MPI. Such a call must leave the engine and the global lock alone. */
extern _Thread_local bool progress_is_running __attribute__((tls_model("initial-exec")));

/* Notes that the caller has polled the MPI library, so that the next progress need not. */
void progress_note_poll(void);

/* MPI_Test for a request of ours, with the global lock dropped. */
bool progress_test(MPI_Request *request);

/* One wait's history. Start it zeroed. */
struct wait {
    uint64_t number;
    unsigned pauses, brisk_turns;
    int64_t quiet_since;
    struct stuck stuck;
};

/* The wait loop, which drops the global lock between turns. If it lasts for WRAITH_STUCK_SECONDS it
 * calls explain(stuck, ...), for which stuck_say will do. */
#define WAIT_UNTIL(condition, explain, ...)                                                        \
    for (struct wait wait_ = {0}; !(condition); wait_turn(&wait_))                                 \
    stuck_is_due(&wait_.stuck) ? explain(&wait_.stuck, __VA_ARGS__) : (void)0

void wait_turn(struct wait *wait);

/* Returns whether a waiting rank may be keeping another of the job's processes off its core. */
bool wait_should_give_way(void);

/* Lets others have the core, and makes no progress. It does not touch the global lock. */
void wait_back_off(struct wait *wait);

/* Between two looks at a cache line that another core is about to write. */
static inline void wait_spin(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* These stand in for blocking calls of the MPI library, which would keep the core from the process
 * that they wait for. Their callers do not hold the global lock. */
void wait_for_requests(int count, MPI_Request *requests, const char *what);
void wait_allgather(const void *mine, void *all, int bytes, MPI_Comm comm);

/* Starts a nonblocking call, given all its arguments but the request, and waits for it. */
#define WAIT_FOR_CALL(what, function, ...)                                                         \
    do {                                                                                           \
        MPI_Request request_ = MPI_REQUEST_NULL;                                                   \
        function(__VA_ARGS__, &request_);                                                          \
        wait_for_requests(1, &request_, what);                                                     \
    } while (0)

#define WAIT_FOR_START "the other processes to start"
#define WAIT_FOR_END "the other processes to end"
#define WAIT_FOR_WINDOW "the other ranks of a communicator to make a window"

#endif
