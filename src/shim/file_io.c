/* Entry points of nonblocking collective file I/O. */
#include "shim/rank.h"
#include "thread/tracking.h"

/* The body of an entry point. */
#define START(writes, at_pointer, offset, call)                                                    \
    ENTER_MPI;                                                                                     \
    struct file_access access = {file, writes, at_pointer, offset, (void *)buffer, count, type};   \
    int error = file_queue_takes(&access, request) ? file_queue_add(access, request) : (call);     \
    return tracking_add(error, request, 0)

#define DEFINE_FORMS(verb, writes, BUFFER, suffix, COUNT)                                          \
    int MPI_File_##verb##_all##suffix(MPI_File file, BUFFER buffer, COUNT count,                   \
                                      MPI_Datatype type, MPI_Request *request)                     \
    {                                                                                              \
        START(writes, true, 0,                                                                     \
              PMPI_File_##verb##_all##suffix(file, buffer, count, type, request));                 \
    }                                                                                              \
    int MPI_File_##verb##_at_all##suffix(MPI_File file, MPI_Offset offset, BUFFER buffer,          \
                                         COUNT count, MPI_Datatype type, MPI_Request *request)     \
    {                                                                                              \
        START(writes, false, offset,                                                               \
              PMPI_File_##verb##_at_all##suffix(file, offset, buffer, count, type, request));      \
    }

DEFINE_FORMS(iread, false, void *, , int)
DEFINE_FORMS(iwrite, true, const void *, , int)
#if MPI_VERSION >= 4
DEFINE_FORMS(iread, false, void *, _c, MPI_Count)
DEFINE_FORMS(iwrite, true, const void *, _c, MPI_Count)
#endif
