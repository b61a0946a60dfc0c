/* Entry points of blocking sends, receives and probes, in which a rank serves its windows. */
#include "job/error.h"
#include "job/native.h"
#include "shim/waiting.h"
#include "shim/world.h"

static __attribute__((noinline)) int await_message(int source, int tag, MPI_Comm comm)
{
    int error = MPI_SUCCESS, found;
    WAITED_BY_TESTS("MPI_Probe", error, PMPI_Iprobe(source, tag, comm, &found, MPI_STATUS_IGNORE),
                    found);
    return error;
}

/* Returns whether a truncated message is handled alike in a blocking and a nonblocking receive. */
static bool fails_alike(MPI_Comm comm)
{
    if (!native.raises_on_world || comm == world_of_ranks)
        return true;
    MPI_Errhandler own, of_world;
    if (comm == MPI_COMM_NULL || PMPI_Comm_get_errhandler(comm, &own))
        return false;
    PMPI_Comm_get_errhandler(MPI_COMM_WORLD, &of_world);
    bool alike = own == of_world && (own == MPI_ERRORS_RETURN || own == MPI_ERRORS_ARE_FATAL);
    PMPI_Errhandler_free(&own);
    PMPI_Errhandler_free(&of_world);
    return alike;
}

ALWAYS_INLINE bool is_serving(void)
{
    return __builtin_expect(rank_server.windows, 0);
}

ALWAYS_INLINE bool can_serve_in_receive(MPI_Comm comm, int source, const MPI_Status *status)
{
    return is_serving() && source != MPI_PROC_NULL && (status || !MPI_STATUS_IGNORE) &&
           fails_alike(comm);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    ENTER_MPI;
    comm = world_inward(comm);
    if (can_serve_in_receive(comm, source, status)) {
        MPI_Request request = MPI_REQUEST_NULL;
        int error = PMPI_Irecv(buf, count, datatype, source, tag, comm, &request);
        return error ? error : waiting_complete(&request, status, __func__);
    }
    rank_before_blocking_call();
    return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

/* Otherwise a program could tell that half of an exchange with a bad argument had taken place. */
static bool fails_fatally(MPI_Comm comm)
{
    MPI_Errhandler handler;
    if (comm == MPI_COMM_NULL || PMPI_Comm_get_errhandler(comm, &handler))
        return false;
    bool is_fatal = error_handler_is_fatal(handler);
    PMPI_Errhandler_free(&handler);
    return is_fatal;
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    ENTER_MPI;
    comm = world_inward(comm);
    if (!can_serve_in_receive(comm, source, status) || !fails_fatally(comm)) {
        rank_before_blocking_call();
        return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount,
                             recvtype, source, recvtag, comm, status);
    }
    MPI_Request receiving = MPI_REQUEST_NULL, sending = MPI_REQUEST_NULL;
    rank_before_local_call();
    PMPI_Irecv(recvbuf, recvcount, recvtype, source, recvtag, comm, &receiving);
    PMPI_Isend(sendbuf, sendcount, sendtype, dest, sendtag, comm, &sending);
    int error = waiting_complete(&sending, MPI_STATUS_IGNORE, __func__);
    return error ? error : waiting_complete(&receiving, status, __func__);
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
        return error ? error : waiting_complete(&request, MPI_STATUS_IGNORE, __func__);            \
    }

DEFINE_SEND(Send, Isend)
DEFINE_SEND(Ssend, Issend)
