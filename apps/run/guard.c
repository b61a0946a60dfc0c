/* wraith-guard SCANCEL COMMAND...: runs one process of a job that has ghosts, and ends the job if
 * that starts MPI without Wraith. See job/guard.h. SCANCEL is empty unless srun has started us. */
#include "job/guard.h"
#include "pmix_decoy.h"
#include "util/drain.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NONE = -1, LOOK_MILLISECONDS = 100 };

struct bars {
    int launcher;          /* the real PMI_FD */
    int near_end, far_end; /* of its decoy; the program and its children inherit the near one */
    int pmix;
    const char *scancel;
};

/* In PMI-1, which Hydra and Slurm speak too. srun would leave the other tasks waiting. */
static void abort_job(int launcher)
{
    char answer[256];
    dprintf(launcher, "cmd=init pmi_version=1 pmi_subversion=1\n");
    if (read(launcher, answer, sizeof answer) > 0)
        dprintf(launcher, "cmd=abort exitcode=1\n");
}

/* srun would leave the other tasks waiting, and its PMIx server knows nothing of this one. */
static void cancel_step(const char *scancel)
{
    char step[64];
    const char *job = getenv("SLURM_JOB_ID"), *number = getenv("SLURM_STEP_ID");
    if (!job || !number)
        return;
    snprintf(step, sizeof step, "%s.%s", job, number);
    if (fork() == 0) {
        /* These would choose other jobs, or ask first. */
        for (char **entry = environ; *entry; entry++)
            if (strncmp(*entry, "SCANCEL_", strlen("SCANCEL_")) == 0)
                **entry = '_';
        execlp(scancel, scancel, "--quiet", "--signal=KILL", step, NULL);
        err(127, "cannot run %s", scancel);
    }
    wait(NULL);
}

/* Linux has pidfds from 5.3 on. */
static bool has_ended(pid_t process, const struct pollfd *pidfd)
{
    return pidfd->fd < 0 ? kill(process, 0) != 0 && errno == ESRCH : pidfd->revents;
}

/* `is_held` says that somebody has the near end open. A process's children may outlive it, and PMIx
 * would take a vanished decoy for leave to run alone. */
static bool may_yet_start_mpi(const struct bars *bars, bool is_alive, bool is_held)
{
    return bars->pmix == NONE ? is_alive && is_held : is_alive || is_held;
}

/* Wraith says nothing to a decoy. When the process ends, this sets it to 0 and closes what the
 * launcher would wait for. */
static bool hears_mpi(const struct bars *bars, pid_t *process)
{
    struct pollfd events[] = {{bars->far_end, POLLIN, 0},
                              {bars->pmix, POLLIN, 0},
                              {(int)syscall(SYS_pidfd_open, *process, 0), POLLIN, 0}};
    struct pollfd *socket = &events[0], *pmix = &events[1], *pidfd = &events[2];
    while (may_yet_start_mpi(bars, *process != 0, socket->fd != NONE)) {
        poll(events, 3, *process && pidfd->fd < 0 ? LOOK_MILLISECONDS : -1);
        if (pmix->revents && pmix_decoy_catch(pmix->fd))
            return true;
        if (socket->revents && read(socket->fd, &(char){0}, 1) > 0)
            return true;
        if (socket->revents)
            socket->fd = NONE;
        if (*process && has_ended(*process, pidfd)) {
            *process = 0;
            pidfd->fd = NONE;
            dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
            close(bars->launcher);
        }
    }
    return false;
}

static void watch(const struct bars *bars, pid_t process)
{
    if (!hears_mpi(bars, &process))
        return;
    fputs("wraith-run: the program has started MPI without Wraith and would take the ghosts for "
          "ranks. Keep LD_PRELOAD and the installation visible in any script or container, link "
          "MPI as a shared library, or give --ghosts 0.\n",
          stderr);
    drain_standard_error();
    if (process && bars->launcher != NONE)
        abort_job(bars->launcher);
    else if (*bars->scancel)
        cancel_step(bars->scancel);
    if (process)
        kill(process, SIGKILL);
}

/* A grandchild is out of the program's sight. Signals to the process group are the program's. */
static void start_watching(const struct bars *bars)
{
    pid_t process = getpid(), child = fork();
    if (child != 0) {
        waitpid(child, NULL, 0);
        return;
    }
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    close(bars->near_end);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    if (fork() == 0)
        watch(bars, process);
    _exit(EXIT_SUCCESS);
}

static void make_decoy(struct bars *bars)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        err(EXIT_FAILURE, "cannot make a socket");
    bars->near_end = ends[0];
    bars->far_end = ends[1];
}

static void set_socket_aside(struct bars *bars)
{
    struct guard_message message;
    guard_message_init(&message);
    message.mark = GUARD_MARK;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_len = CMSG_LEN(sizeof bars->launcher);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &bars->launcher, sizeof bars->launcher);
    make_decoy(bars);
    if (sendmsg(bars->far_end, &message.header, 0) != 1)
        err(EXIT_FAILURE, "cannot set the launcher's socket aside");
}

static void make_up_socket(struct bars *bars)
{
    char value[32];
    make_decoy(bars);
    snprintf(value, sizeof value, "%d" GUARD_MADE_UP, bars->near_end);
    setenv("PMI_FD", value, true);
}

/* The variable may have been inherited without its socket. */
static int find_launcher(void)
{
    const char *text = getenv("PMI_FD");
    int descriptor = text && !strstr(text, GUARD_MADE_UP) ? (int)strtol(text, NULL, 10) : NONE;
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? descriptor : NONE;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: wraith-guard SCANCEL COMMAND...");
    struct bars bars = {.launcher = find_launcher(), .near_end = NONE, .far_end = NONE};
    bars.scancel = argv[1];
    bars.pmix = pmix_decoy_open();
    if (bars.launcher != NONE)
        set_socket_aside(&bars);
    else if (getenv("PMI_PORT"))
        make_up_socket(&bars);
    else if (bars.pmix != NONE)
        make_decoy(&bars);
    if (bars.far_end != NONE)
        start_watching(&bars);
    close(bars.far_end);
    if (bars.launcher != NONE) {
        dup2(bars.near_end, bars.launcher);
        close(bars.near_end);
    }
    execvp(argv[2], argv + 2);
    err(127, "cannot run %s", argv[2]);
}
