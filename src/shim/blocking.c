/* Entry points of blocking sends, receives and probes, in which a rank serves its windows. */
#include "shim/waiting.h"
#include "shim/world.h"

/* Before the call that blocks. MPICH 4.0 gives a request's error to the world's handler, so the
 * receive itself stays a blocking one, which is made once its message has come. */
static __attribute__((noinline)) int await_message(int source, int tag, MPI_Comm comm)
{
    int error = MPI_SUCCESS, found;
    WAITED_BY_TESTS("MPI_Probe", error, PMPI_Iprobe(source, tag, comm, &found, MPI_STATUS_IGNORE),
                    found);
    return error;
}

static int await_request(MPI_Request *request)
{
    int error = MPI_SUCCESS, done;
    if (WAITED_BY_TESTS("MPI_Wait", error, PMPI_Test(request, &done, MPI_STATUS_IGNORE), done))
        return error;
    return PMPI_Wait(request, MPI_STATUS_IGNORE);
}

/* A wrong buffer is refused at once, and not only when a message comes. */
static int check_buffer(void *buf, int count, MPI_Datatype datatype, MPI_Comm comm)
{
    return PMPI_Recv(buf, count, datatype, MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE);
}

ALWAYS_INLINE bool is_serving(void)
{
    return __builtin_expect(rank_server.windows, 0);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    ENTER_MPI;
    comm = world_inward(comm);
    if (is_serving()) {
        int error = check_buffer(buf, count, datatype, comm);
        if (error || (error = await_message(source, tag, comm)))
            return error;
    }
    rank_before_blocking_call();
    return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    ENTER_MPI;
    comm = world_inward(comm);
    int error = is_serving() ? await_message(source, tag, comm) : MPI_SUCCESS;
    rank_before_blocking_call();
    return error ? error : PMPI_Probe(source, tag, comm, status);
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    ENTER_MPI;
    comm = world_inward(comm);
    int error = is_serving() ? await_message(source, tag, comm) : MPI_SUCCESS;
    rank_before_blocking_call();
    return error ? error : PMPI_Mprobe(source, tag, comm, message, status);
}

#define DEFINE_SEND(name, nonblocking)                                                             \
    int MPI_##name(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,           \
                   MPI_Comm comm)                                                                  \
    {                                                                                              \
        ENTER_MPI;                                                                                 \
        comm = world_inward(comm);                                                                 \
        if (!is_serving()) {                                                                       \
            rank_before_blocking_call();                                                           \
            return PMPI_##name(buf, count, datatype, dest, tag, comm);                             \
        }                                                                                          \
        MPI_Request request = MPI_REQUEST_NULL;                                                    \
        rank_before_local_call();                                                                  \
        int error = PMPI_##nonblocking(buf, count, datatype, dest, tag, comm, &request);           \
        return error ? error : await_request(&request);                                            \
    }

DEFINE_SEND(Send, Isend)
DEFINE_SEND(Ssend, Issend)
