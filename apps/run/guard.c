/* wraith-guard COMMAND...: runs one process of a job that has ghosts, and ends the job if that
 * starts MPI without Wraith. See job/guard.h. */
#include "job/guard.h"
#include "util/drain.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_LAUNCHER = -1 };

/* In PMI-1, which Hydra and Slurm speak too. srun would leave the other tasks waiting. */
static void abort_job(int launcher)
{
    char answer[256];
    dprintf(launcher, "cmd=init pmi_version=1 pmi_subversion=1\n");
    if (read(launcher, answer, sizeof answer) > 0)
        dprintf(launcher, "cmd=abort exitcode=1\n");
}

/* Wraith says nothing on the decoy. The launcher waits for our standard error to close, so we end
 * with the process, whatever daemons it leaves. */
static _Noreturn void watch(int far_end, int launcher, pid_t process)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    struct pollfd events[] = {{far_end, POLLIN, 0},
                              {(int)syscall(SYS_pidfd_open, process, 0), POLLIN, 0}};
    poll(events, 2, -1);
    if (events[0].revents && read(far_end, &(char){0}, 1) > 0) {
        fputs(GUARD_REFUSAL "\n", stderr);
        drain_standard_error();
        if (launcher != NO_LAUNCHER)
            abort_job(launcher);
        syscall(SYS_pidfd_send_signal, events[1].fd, SIGKILL, NULL, 0);
    }
    _exit(EXIT_SUCCESS);
}

/* A grandchild is out of the program's sight. Signals to the process group are the program's. */
static void start_watching(const int ends[2], int launcher)
{
    pid_t process = getpid(), child = fork();
    if (child != 0) {
        waitpid(child, NULL, 0);
        close(ends[1]);
        return;
    }
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    close(ends[0]);
    if (fork() == 0)
        watch(ends[1], launcher, process);
    _exit(EXIT_SUCCESS);
}

static void make_decoy(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        err(EXIT_FAILURE, "cannot make a socket");
}

static void bar_socket(int launcher)
{
    struct guard_message message;
    guard_message_init(&message);
    message.mark = GUARD_MARK;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_len = CMSG_LEN(sizeof launcher);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &launcher, sizeof launcher);
    int ends[2];
    make_decoy(ends);
    if (sendmsg(ends[1], &message.header, 0) != 1)
        err(EXIT_FAILURE, "cannot set the launcher's socket aside");
    start_watching(ends, launcher);
    dup2(ends[0], launcher);
    close(ends[0]);
}

static void bar_port(void)
{
    int ends[2];
    char value[32];
    make_decoy(ends);
    start_watching(ends, NO_LAUNCHER);
    snprintf(value, sizeof value, "%d" GUARD_MADE_UP, ends[0]);
    setenv("PMI_FD", value, true);
}

/* The variable may have been inherited without its socket. */
static int find_launcher(void)
{
    const char *text = getenv("PMI_FD");
    int descriptor =
        text && !strstr(text, GUARD_MADE_UP) ? (int)strtol(text, NULL, 10) : NO_LAUNCHER;
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? descriptor : NO_LAUNCHER;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: wraith-guard COMMAND...");
    int launcher = find_launcher();
    if (launcher != NO_LAUNCHER)
        bar_socket(launcher);
    else if (getenv("PMI_PORT"))
        bar_port();
    if (getenv("PMIX_RANK"))
        setenv(GUARD_PMIX_VARIABLE, GUARD_REFUSAL, false);
    execvp(argv[1], argv + 1);
    err(127, "cannot run %s", argv[1]);
}
