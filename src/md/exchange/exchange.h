/* All that a step sends between ranks: counted writes into buffers that are set up once.
 *
 * A write names its target's buffer and one of its counters, which rises by one once the data is
 * there. Counters only rise. Nothing stops a write from overwriting data that is still in use, so
 * the caller's data flow must: write again only after hearing something that the target sent when
 * it had finished reading. Only the main thread may call. */
#ifndef MD_EXCHANGE_H
#define MD_EXCHANGE_H

#include "md/settings.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Collective. Chooses the back end of every exchange made afterwards; it is MPI until then.
 * Returns false on all ranks, with `failure` set, if the one asked for is not available. */
bool exchange_choose(enum exchange_backend backend, MPI_Comm comm);

/* "mpi" or "wraith". */
const char *exchange_backend_name(void);

struct exchange;
struct channel;

/* Collective. Gives this rank a zeroed, page-aligned buffer and counters at 0; both sizes may
 * differ between ranks, and may be 0. Urgent writes overtake those of other exchanges. */
struct exchange *exchange_create(MPI_Comm comm, size_t bytes, int counters, bool urgent);

/* Collective. Free its channels first. Accepts NULL. */
void exchange_destroy(struct exchange *exchange);

void *exchange_buffer(const struct exchange *exchange);

/* Where a write lands. The rank may be the caller's. */
struct destination {
    int rank;
    int counter;
    size_t offset; /* in bytes, a multiple of 4 */
};

/* A channel is a write that is planned once and started many times. Making and freeing one is
 * local and cheap. A write of nothing counts too. `bytes` is a multiple of 4. */
struct channel *exchange_multicast(struct exchange *exchange, const void *source, size_t bytes,
                                   int destination_count, const struct destination destinations[]);

/* Adds floats to the destination's, atomically against other ranks that add. */
struct channel *exchange_accumulate(struct exchange *exchange, const float *source, size_t count,
                                    struct destination destination);

/* Accepts NULL. */
void exchange_free_channel(struct channel *channel);

/* Sends what the sources hold now; they may be changed on return. Start as many channels at once
 * as are ready: standard MPI pays a round trip for each call. */
void exchange_start(struct exchange *exchange, int count, struct channel *const channels[]);

/* One of this rank's counters, and the value that it is to reach. */
struct arrival {
    int counter;
    int64_t at_least;
};

/* Return the position of the first arrival that has happened, whose data may then be read. The
 * test returns -1 if there is none, and is how plain MPI makes progress: call it between pieces of
 * work, with a count of 0 if nothing is awaited. */
int exchange_test_any(struct exchange *exchange, int count, const struct arrival arrivals[]);
int exchange_wait_any(struct exchange *exchange, int count, const struct arrival arrivals[]);

/* A sum of doubles over all ranks that proceeds in the background. One is under way at a time. */
struct reduction;

/* Both are collective. */
struct reduction *reduction_create(MPI_Comm comm, int count);
void reduction_destroy(struct reduction *reduction);

/* Every rank starts it, and none waits for another here. `values` is copied. */
void reduction_start(struct reduction *reduction, const double values[]);

/* Returns true, with the sums, if it is over; with `wait` it always is. */
bool reduction_finish(struct reduction *reduction, bool wait, double sums[]);

#endif
