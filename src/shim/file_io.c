/* Entry points of nonblocking collective file I/O. */
#include "shim/rank.h"
#include "thread/tracking.h"

/* The body of an entry point. */
#define START(writes, at_pointer, offset, call)                                                    \
    ENTER_MPI;                                                                                     \
    struct file_access access = {fh, writes, at_pointer, offset, (void *)buf, count, datatype};    \
    int error = file_queue_takes(&access, request) ? file_queue_add(access, request) : (call);     \
    return tracking_add(error, request, 0)

#define DEFINE_FORMS(verb, writes, BUFFER, suffix, COUNT)                                          \
    int MPI_File_##verb##_all##suffix(MPI_File fh, BUFFER buf, COUNT count, MPI_Datatype datatype, \
                                      MPI_Request *request)                                        \
    {                                                                                              \
        START(writes, true, 0, PMPI_File_##verb##_all##suffix(fh, buf, count, datatype, request)); \
    }                                                                                              \
    int MPI_File_##verb##_at_all##suffix(MPI_File fh, MPI_Offset offset, BUFFER buf, COUNT count,  \
                                         MPI_Datatype datatype, MPI_Request *request)              \
    {                                                                                              \
        START(writes, false, offset,                                                               \
              PMPI_File_##verb##_at_all##suffix(fh, offset, buf, count, datatype, request));       \
    }

DEFINE_FORMS(iread, false, void *, , int)
DEFINE_FORMS(iwrite, true, const void *, , int)
#if MPI_VERSION >= 4
DEFINE_FORMS(iread, false, void *, _c, MPI_Count)
DEFINE_FORMS(iwrite, true, const void *, _c, MPI_Count)
#endif
