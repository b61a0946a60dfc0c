/* wraith-summarise FD SIGNAL LAUNCHER...: runs the launcher, and then prints the summary that the
 * job has left in the open file FD. If this process is killed, the launcher gets the signal of that
 * number.
 *
 * To its caller it is the launcher: it passes signals on, stops with it, and ends as it does. A
 * shell could do none of that for a signal that was ignored when it started. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* For a sender that goes from one process to the next, as pkill and batch systems do. */
static const struct timespec time_to_arrive = {.tv_nsec = 50000000};

static bool take_signal(int number, const struct timespec *patience)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, NULL, patience) == number;
}

static pid_t fork_tethered(int last_signal)
{
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        err(1, "cannot start a process");
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, last_signal) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

/* Nothing in a signal tells whether it went to the whole process group, and so to the launcher as
 * well. The witness is in that group, and answers whether it has had the signal too. */
static pid_t start_witness(int *line)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        err(1, "socketpair");
    pid_t witness = fork_tethered(SIGKILL);
    close(ends[witness ? 1 : 0]);
    *line = ends[0];
    if (witness)
        return witness;
    prctl(PR_SET_NAME, "witness"); /* so that a signal by our name misses it, as the launcher */
    for (unsigned char byte; read(ends[1], &byte, 1) == 1;) {
        byte = take_signal(byte, &time_to_arrive);
        send(ends[1], &byte, 1, 0);
    }
    _exit(EXIT_SUCCESS);
}

static bool went_to_group(int number, pid_t witness, int line)
{
    siginfo_t stop = {0};
    waitid(P_PID, witness, &stop, WSTOPPED | WNOHANG);
    if (stop.si_pid)
        kill(witness, SIGCONT);
    unsigned char byte = (unsigned char)number;
    bool was_shared = send(line, &byte, 1, MSG_NOSIGNAL) == 1 && read(line, &byte, 1) == 1 && byte;
    return was_shared && !stop.si_pid;
}

/* Returns the launcher's status, as waitpid gives it. */
static int attend(pid_t launcher, pid_t witness, int line, const sigset_t *signals)
{
    for (;;) {
        int status, number = sigwaitinfo(signals, NULL);
        if (number == SIGCHLD && waitpid(launcher, &status, WNOHANG | WUNTRACED) == launcher) {
            if (!WIFSTOPPED(status))
                return status;
            raise(SIGSTOP);
        } else if (number > 0 && number != SIGCHLD) {
            if (!went_to_group(number, witness, line))
                kill(launcher, number);
            else if (number < SIGRTMIN) /* timeout(1) signals its child, and then the group */
                take_signal(number, &(struct timespec){0});
        }
    }
}

static void print_summary(int file)
{
    char text[4096];
    off_t done = 0;
    for (ssize_t length; (length = pread(file, text, sizeof text, done)) > 0; done += length)
        fwrite(text, 1, length, stderr);
    if (done == 0)
        fputs("wraith-run: no summary has come here. Unless one stands above, the program did not "
              "finalise MPI under Wraith.\n",
              stderr);
}

static int end_like(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_SETMASK, &others, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    int file = argc > 3 ? (int)strtol(argv[1], NULL, 10) : -1, line;
    if (fcntl(file, F_SETFD, FD_CLOEXEC) != 0)
        errx(2, "usage: wraith-summarise FD SIGNAL LAUNCHER...");
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the status */
    pid_t launcher = fork_tethered((int)strtol(argv[2], NULL, 10));
    if (launcher == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(argv[3], argv + 3);
        err(127, "cannot run %s", argv[3]);
    }
    pid_t witness = start_witness(&line);
    prctl(PR_SET_NAME, "wraith-run");
    int status = attend(launcher, witness, line, &all);
    kill(witness, SIGKILL);
    waitpid(witness, NULL, 0);
    print_summary(file);
    return end_like(status);
}
