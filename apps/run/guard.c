/* wraith-guard COMMAND...: runs one process of a job that has ghosts, and ends the job if that
 * starts MPI without Wraith. See job/guard.h. */
#include "job/guard.h"
#include "util/drain.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* In PMI-1, which Hydra and Slurm speak too. srun would leave the other tasks waiting. */
static void abort_job(int launcher)
{
    char answer[256];
    dprintf(launcher, "cmd=init pmi_version=1 pmi_subversion=1\n");
    if (read(launcher, answer, sizeof answer) > 0)
        dprintf(launcher, "cmd=abort exitcode=1\n");
}

/* Wraith shuts the decoy without a word, and so does a process that ends. */
static _Noreturn void watch(int far_end, int launcher)
{
    close(STDIN_FILENO);
    if (read(far_end, &(char){0}, 1) > 0) {
        fputs(GUARD_REFUSAL "\n", stderr);
        drain_standard_error();
        abort_job(launcher);
    }
    _exit(EXIT_SUCCESS);
}

/* A grandchild is out of the program's sight. Signals to the process group are the program's. */
static void start_watching(int decoy, int far_end, int launcher)
{
    pid_t child = fork();
    if (child != 0) {
        waitpid(child, NULL, 0);
        return;
    }
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    close(decoy);
    if (fork() == 0)
        watch(far_end, launcher);
    _exit(EXIT_SUCCESS);
}

static void set_decoy(int launcher)
{
    struct guard_message message;
    guard_message_init(&message);
    message.mark = GUARD_MARK;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_len = CMSG_LEN(sizeof launcher);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &launcher, sizeof launcher);

    /* The variable may have been inherited without its socket. */
    struct stat status;
    int ends[2];
    if (fstat(launcher, &status) != 0 || !S_ISSOCK(status.st_mode) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return;
    if (sendmsg(ends[1], &message.header, 0) == 1) {
        start_watching(ends[0], ends[1], launcher);
        dup2(ends[0], launcher);
    }
    close(ends[0]);
    close(ends[1]);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: wraith-guard COMMAND...");
    const char *descriptor = getenv("PMI_FD");
    if (descriptor)
        set_decoy((int)strtol(descriptor, NULL, 10));
    if (getenv("PMIX_RANK"))
        setenv(GUARD_PMIX_VARIABLE, GUARD_REFUSAL, false);
    execvp(argv[1], argv + 1);
    err(127, "cannot run %s", argv[1]);
}
