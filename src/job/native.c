#include "job/native.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

struct native native;

static void read_version(const char *text)
{
    char *end;
    native.is_open_mpi = strstr(text, "Open MPI") != NULL;
    native.is_intel = strstr(text, "Intel(R) MPI") != NULL;
    const char *label = native.is_open_mpi ? " v" : "MPICH Version:", *at = strstr(text, label);
    if (!at)
        return;
    native.major = (int)strtol(at + strlen(label), &end, 10);
    native.minor = *end == '.' ? (int)strtol(end + 1, NULL, 10) : 0;
}

void native_identify(void)
{
    if (native.local_size_variable)
        return;
    /* MPICH's limit, since the library may not be the one whose header we have seen. */
    char text[8192] = "";
    PMPI_Get_library_version(text, &(int){0});
    read_version(text);
    bool open_mpi = native.is_open_mpi, mpich = !open_mpi;
    int release = 100 * native.major + native.minor;

    /* MPICH 4.0 reads and writes at the wrong address in a window whose base is not aligned
     * (pmodels/mpich#6140), even one that it has allocated. Open MPI 4.1 crashes in a
     * compare-and-swap on a window that it has allocated. */
    native.needs_aligned_bases = mpich && release < 401;
    native.must_not_allocate = native.needs_aligned_bases || (open_mpi && release < 500);

    /* Intel MPI 2021.17 crashes in the target of a put on a window whose communicator is freed. */
    native.windows_need_their_comm = native.is_intel;

    /* MPICH 5.0.2 over UCX never completes a receive from any source whose message came first. 4.0
     * is sound, and no other release has been tried. */
    native.must_name_source = mpich && release != 400;

    /* Open MPI takes a derived type in MPI_Fetch_and_op, a real in MPI_Compare_and_swap, and mixed
     * elements with MPI_REPLACE or MPI_NO_OP. It frees a window whose epoch is open. MPICH refuses
     * all that, and programs count on either, MPICH's own tests among them. */
    native.takes_any_datatype = native.frees_open_windows = open_mpi;

    /* MPI_Wait and MPI_Test name no communicator to MPIR_Err_return_comm, as of 4.3. */
    native.raises_on_world = !open_mpi && release < 500;

    /* Over UCX, Open MPI 4 ends the request of a get when an atomic that follows it has ended, and
     * over verbs the data can come later. Release 5 falls back on the same. */
    native.ends_rma_requests_early = open_mpi;

    /* It gives out contexts to one parent communicator at a time (comm_cid.c). */
    native.queues_new_comms = open_mpi;

    /* ROMIO's state machines advance in a generalized request's poll function, which MPICH calls
     * only from a test of that request. */
    native.must_test_file_requests = mpich;

    /* By its source, Open MPI ties nothing to one thread. Above MPI_THREAD_SINGLE it only adds
     * locks and atomics, which our own lock makes needless, and which slow small messages by a
     * third. */
    native.needs_serialized_level = mpich;

    native.can_restart = mpich && release >= 500;
    native.runs_callbacks_in_session = open_mpi;
    native.fortran_key_shift = mpich;
    native.local_process_variable = open_mpi ? "OMPI_COMM_WORLD_LOCAL_RANK" : "MPI_LOCALRANKID";
    native.local_size_variable = open_mpi ? "OMPI_COMM_WORLD_LOCAL_SIZE" : "MPI_LOCALNRANKS";
}

/* The draft calls itself version 1.0 too. Other libraries are not asked, since one without Fortran
 * may refuse this call. */
void native_identify_abi(void)
{
#if MPI_ABI_VERSION > 0
    if (!native.is_intel)
        return;
    MPI_Datatype type;
    int combiner, unused;
    PMPI_Type_create_f90_integer(1, &type);
    PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    native.has_draft_fortran_types = combiner == F90_INTEGER_IN_DRAFT;
    /* In the draft that key is MPI_APPNUM. */
    int *value, found;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, LASTUSEDCODE_IN_STANDARD, &value, &found);
    native.has_draft_abi = !found || *value < MPI_ERR_LASTCODE;
#endif
}
