/* Waiting without keeping the core from the process that we wait for. */
#ifndef NODE_WAIT_H
#define NODE_WAIT_H

#include <mpi.h>
#include <stdint.h>

/* One wait's history. Start it zeroed. */
struct wait {
    int64_t since;
};

/* The pause between two looks at what we wait for. The caller does not hold the guard. */
void wait_pause(struct wait *wait);

/* The same for a caller that holds the guard, which is dropped meanwhile. */
void wait_pause_guarded(struct wait *wait);

/* Lets the host MPI advance the program's own messages. */
void wait_drive_host(void);

/* A polite MPI_Waitall. The caller does not hold the guard. Returns an MPI error code. */
int wait_for_requests(int count, MPI_Request *requests);

#endif
