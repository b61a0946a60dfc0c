/* A file's individual pointer. ROMIO finds it in a time that grows with the position, so the file
 * queue asks only if the program has used the pointer itself. */
#ifndef THREAD_FILE_POINTER_H
#define THREAD_FILE_POINTER_H

#include <mpi.h>

struct file_pointer {
    MPI_File file;
    MPI_Offset position;
    MPI_Count element_size; /* 0 if the view is empty, and has no positions */
};

struct file_pointer file_pointer_read(MPI_File file);

/* Returns the position before. */
MPI_Offset file_pointer_advance(struct file_pointer *pointer, MPI_Count count, MPI_Datatype type);

void file_pointer_write(const struct file_pointer *pointer);

#endif
