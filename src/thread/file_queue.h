/* Nonblocking collective file I/O, where the MPI library moves it only while it is itself tested.
 *
 * Each step of such an operation is a collective on the file's communicator. Ranks that advance two
 * of them at different times would mix up the steps. So a file's operations run one after another,
 * as a source of progress, and the program gets generalized requests. Callers hold the native lock,
 * and not the global one. */
#ifndef THREAD_FILE_QUEUE_H
#define THREAD_FILE_QUEUE_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

struct file_access {
    MPI_File file;
    bool writes;
    bool at_pointer; /* the individual one, and not at `offset` */
    MPI_Offset offset;
    void *buffer;
    MPI_Count count;
    MPI_Datatype type;
};

/* Of operations that only our progress can complete. */
extern atomic_int file_queue_length __attribute__((visibility("hidden")));

/* Returns false if the call is the MPI library's to make, or to refuse. Every rank of a file gives
 * the same answer for a sound call, whether it has a progress thread or not. */
bool file_queue_takes(const struct file_access *access, const MPI_Request *request);

int file_queue_add(struct file_access access, MPI_Request *request);

/* Before any other call that uses the file's individual pointer. */
void file_queue_guard_pointer(MPI_File file);

/* Before any other collective call on the file. */
void file_queue_drain(MPI_File file);

#endif
