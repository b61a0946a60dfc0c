#include "shim/restart.h"

#include "job/job.h"
#include "job/native.h"
#include "shim/mpich_segment.h"

#ifdef MPI_SESSION_NULL
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Real-time signals queue, so no other sender's can hide ours. */
#define SUMMONS SIGRTMIN

static pid_t first_rank, starter;
static bool can_restart;
static int first_rank_ended, summoned; /* descriptors, in a ghost */
static MPI_Session session;

static void note_summons(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (info->si_pid == first_rank)
        eventfd_write(summoned, 1);
}

void restart_prepare(void)
{
    if (!native.can_restart)
        return;
    first_rank = job.processes[job_first_process(job.processes[job.self].node)].pid;
    first_rank_ended = (int)syscall(SYS_pidfd_open, first_rank, 0);
    can_restart = first_rank_ended >= 0;
    if (!job_is_ghost(job.self)) {
        close(first_rank_ended);
        return;
    }
    summoned = eventfd(0, EFD_CLOEXEC);
    struct sigaction action = {.sa_sigaction = note_summons, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SUMMONS, &action, NULL);
    sigset_t summons;
    sigemptyset(&summons);
    sigaddset(&summons, SUMMONS);
    pthread_sigmask(SIG_UNBLOCK, &summons, NULL);
}

/* MPICH makes no communicator for some processes before it has made one for all. */
static void join(void)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Info info;
    mpich_segment_await_removal();
    PMPI_Info_create(&info);
    PMPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    PMPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    PMPI_Info_free(&info);
    PMPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    PMPI_Comm_create_from_group(group, "wraith", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    PMPI_Comm_free(&comm);
    PMPI_Group_free(&group);
}

static bool await_summons(void)
{
    struct pollfd events[] = {{summoned, POLLIN, 0}, {first_rank_ended, POLLIN, 0}};
    while (poll(events, 2, -1) < 0 && errno == EINTR)
        continue;
    return events[0].revents && eventfd_read(summoned, &(eventfd_t){0}) == 0;
}

/* The second summons is for the end, in which MPICH would have us spin. */
void restart_await(void)
{
    if (!can_restart || !await_summons())
        return;
    join();
    if (await_summons())
        PMPI_Session_finalize(&session);
}

static void summon_ghosts(void)
{
    for (int process = 0; process < job.size && getpid() == first_rank; process++)
        if (job_is_ghost(process) && job_shares_node(process))
            kill(job.processes[process].pid, SUMMONS);
}

static void leave(int status, void *unused)
{
    (void)unused;
    if (status != EXIT_SUCCESS || getpid() != starter)
        return;
    summon_ghosts();
    PMPI_Session_finalize(&session);
}

bool restart_mpi(void)
{
    if (can_restart && !starter) {
        starter = getpid();
        summon_ghosts();
        join();
        on_exit(leave, NULL);
    }
    return can_restart;
}
#else
void restart_prepare(void)
{
}

void restart_await(void)
{
}
#endif
