#include "win/notice.h"

#include "node/job.h"
#include "node/wait.h"
#include "win/extents.h"

/* Every MPI has tags up to here, and none has handles for as many windows as that allows. The
 * ghosts' protocol uses the same numbers, but never between two ranks. */
enum { LARGEST_TAG = 32767 };

static struct extents free_tags;

int notice_take_tags(void)
{
    if (!free_tags.capacity)
        extents_give(&free_tags, JOB_TAG_FIRST_FREE, LARGEST_TAG - JOB_TAG_FIRST_FREE);
    return (int)extents_take(&free_tags, NOTICES);
}

void notice_give_tags(int first)
{
    extents_give(&free_tags, first, NOTICES);
}

void notice_send(const struct window *window, int rank, enum notice notice, MPI_Request *request)
{
    const struct target *target = &window->targets[rank];
    PMPI_Isend(NULL, 0, MPI_BYTE, target->process, target->part.tag + (int)notice, job.everyone,
               request);
}

void notice_expect(const struct window *window, int rank, enum notice notice, MPI_Request *request)
{
    PMPI_Irecv(NULL, 0, MPI_BYTE, window->targets[rank].process,
               window->targets[window->rank].part.tag + (int)notice, job.everyone, request);
}

/* Dissemination: after the round at each distance, we have heard of twice as many ranks. */
void notice_barrier(const struct window *window)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (int64_t distance = 1, size = window->size; distance < size; distance *= 2) {
        MPI_Request requests[2];
        notice_expect(window, (int)((window->rank - distance + size) % size), NOTICE_BARRIER,
                      &requests[0]);
        notice_send(window, (int)((window->rank + distance) % size), NOTICE_BARRIER, &requests[1]);
        wait_for_requests(2, requests);
    }
    atomic_thread_fence(memory_order_seq_cst);
}
