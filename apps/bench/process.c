#include "process.h"

#include <assert.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"

/* How long a launcher gets to take its job down after SIGTERM. */
enum { GRACE_SECONDS = 5 };

void words_add(struct words *words, const char *format, ...)
{
    assert(words->count + 1 < (int)(sizeof words->word / sizeof *words->word));
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&words->word[words->count++], format, arguments) < 0)
        errx(1, "out of memory");
    va_end(arguments);
}

void words_free(struct words *words)
{
    for (int i = 0; i < words->count; i++)
        free(words->word[i]);
    *words = (struct words){0};
}

static pid_t start(const struct words *command, int output)
{
    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        err(1, "cannot start %s", command->word[0]);
    if (child > 0)
        return child;

    prctl(PR_SET_PDEATHSIG, SIGTERM); /* leave no job spinning if we are killed */
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0)
        execvp(command->word[0], command->word);
    warn("cannot run %s", command->word[0]);
    _exit(127);
}

/* Returns whether the child ended in time. Sleeps, so as not to disturb what the child measures. */
static bool reap(pid_t child, int seconds, int *status)
{
    sigset_t ended, before;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, &before);
    double deadline = measure_now() + seconds;
    pid_t found;
    /* A thread of some library may take the signal instead, hence the short waits. */
    while ((found = waitpid(child, status, WNOHANG)) == 0 && measure_now() < deadline)
        sigtimedwait(&ended, NULL, &(struct timespec){.tv_nsec = 500000000});
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (found < 0)
        err(1, "cannot wait for process %d", (int)child);
    return found == child;
}

static char *read_whole(int file)
{
    off_t size = lseek(file, 0, SEEK_END);
    char *text = size < 0 ? NULL : calloc(size + 1, 1);
    if (!text || pread(file, text, size, 0) != size)
        err(1, "cannot read the output of a launch");
    return text;
}

int process_run(const struct words *command, int seconds, char **output)
{
    /* A file, unlike a pipe, never fills up and is not held open by stray descendants. */
    int file = memfd_create("output", MFD_CLOEXEC);
    if (file < 0)
        err(1, "cannot keep the output of a launch");
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the exit status */
    pid_t child = start(command, file);

    int status;
    bool in_time = reap(child, seconds, &status);
    if (!in_time) {
        kill(child, SIGTERM);
        if (!reap(child, GRACE_SECONDS, &status)) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
        }
    }
    *output = read_whole(file);
    close(file);
    if (!in_time)
        return PROCESS_TIMED_OUT;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
