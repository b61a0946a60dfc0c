/* A window in which rank 0 works on the last rank, and the calls in which that one waits. */
#ifndef LAST_RANK_H
#define LAST_RANK_H

#include "board.h"

enum { LONGS = 96 * 1024, ENOUGH = 3000 };

static MPI_Win win;
static long *mine, *attached;
static MPI_Aint base;
static int last;

static inline void open_window(void)
{
    last = size - 1;
    base = 0;
    attached = NULL;
    if (!flavour_is("dynamic")) {
        mine = window_on(MPI_COMM_WORLD, LONGS * sizeof *mine, 1, &win);
    } else {
        mine = attached = longs_of(LONGS, 0);
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        count_window(MPI_COMM_WORLD);
        MPI_Win_attach(win, mine, LONGS * sizeof *mine);
        MPI_Get_address(mine, &base);
        MPI_Bcast(&base, 1, MPI_AINT, last, MPI_COMM_WORLD);
    }
}

static inline void close_window(void)
{
    MPI_Win_free(&win);
    free(attached);
}

static inline MPI_Aint place(long index)
{
    return base + index * (MPI_Aint)sizeof *mine;
}

static inline bool waits_in(const char *call)
{
    return strcmp(argument, call) == 0;
}

/* The last rank waits until rank 0 comes here too. */
static inline void wait_or_release(void)
{
    static long large[LONGS];
    MPI_Request request;
    MPI_Message message;
    int found = 0;
    if (waits_in("barrier")) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (waits_in("allreduce")) {
        MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    } else if (waits_in("send") || waits_in("ssend")) {
        int count = waits_in("send") ? LONGS : 1;
        if (rank == 0)
            MPI_Recv(large, count, MPI_LONG, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            (count > 1 ? MPI_Send : MPI_Ssend)(large, count, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    } else if (waits_in("sendrecv")) {
        MPI_Sendrecv(&rank, 1, MPI_INT, last - rank, 0, &found, 1, MPI_INT, last - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(found, last - rank);
    } else if (rank == 0) {
        send_signal(last);
    } else if (waits_in("wait") || waits_in("test")) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        while (waits_in("test") && !found)
            MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (waits_in("mprobe")) {
        MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    } else {
        if (waits_in("probe"))
            MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        while (waits_in("iprobe") && !found)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        await_signal(0);
    }
}

/* Closes the window, once the last rank has found in it what rank 0 has in `model`. */
static inline void close_against_model(long model[LONGS])
{
    MPI_Bcast(model, LONGS, MPI_LONG, 0, MPI_COMM_WORLD);
    MPI_Win_sync(win);
    if (rank == last)
        CHECK_BYTES(mine, model, LONGS * sizeof *model);
    MPI_Win_unlock_all(win);
    close_window();
}

/* Long enough for the two to be running at the same time even on a busy machine. */
static inline bool goes_on(long count, double start)
{
    return count < ENOUGH || MPI_Wtime() < start + 0.1;
}

/* Where the network needs the target, the MPI library's window comes with a barrier or fence. */
static inline void wish_for_the_host_route(void)
{
    static const long zeros[300]; /* too long to travel with a fence */
    bool fences = getenv("TEST_FENCE");
    if (fences)
        MPI_Win_fence(0, win);
    else
        MPI_Win_lock_all(0, win);
    for (int i = 0; i < 40; i++) {
        if (rank == 0)
            put_longs(zeros, LENGTH(zeros), last, place(LONGS - LENGTH(zeros)), win);
        if (fences)
            MPI_Win_fence(i < 39 ? 0 : MPI_MODE_NOSUCCEED, win);
        else
            MPI_Win_flush(last, win);
    }
    if (!fences) {
        MPI_Win_unlock_all(win);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

#endif
