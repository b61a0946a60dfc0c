#include "shim/partitions.h"

#include "job/job.h"
#include "job/native.h"
#include "job/progress.h"
#include "shim/dynamic.h"
#include "shim/imports.h"
#include "util/log.h"

#include <stdlib.h>

static bool would_hang;

void partitions_check(void)
{
    if (would_hang)
        log_fatal(
            "on Open MPI, partitioned messages need the ghosts to prepare for them in MPI_Init, "
            "which found no such call in the program. Use wraith-run --ghosts 0.");
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
/* A binding names every call. */
static bool are_named(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    bool are = false;
    for (const struct library *at = libraries; at < libraries + count; at++)
        are |= imports_is_foreign(at) && !library_is_fortran_binding(at) &&
               !dynamic_has_prefix(at, "PyInit_", true) &&
               (dynamic_has_prefix(at, "MPI_Psend_init", false) ||
                dynamic_has_prefix(at, "MPI_Precv_init", false));
    free(libraries);
    return are;
}

void partitions_start(void)
{
    if (!native.is_open_mpi || job.ranks == job.size)
        return;
    int are_wanted = are_named();
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Iallreduce, MPI_IN_PLACE, &are_wanted, 1, MPI_INT, MPI_MAX,
                  job.everyone);
    would_hang = !are_wanted;
    if (!are_wanted)
        return;
    char sent = 0, received;
    MPI_Request requests[2];
    PMPI_Psend_init(&sent, 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[0]);
    PMPI_Precv_init(&received, 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[1]);
    PMPI_Start(&requests[0]);
    PMPI_Start(&requests[1]);
    PMPI_Pready(0, requests[0]);
    wait_for_requests(2, requests, WAIT_FOR_START);
    PMPI_Request_free(&requests[0]);
    PMPI_Request_free(&requests[1]);
}
#else
void partitions_start(void)
{
}
#endif
