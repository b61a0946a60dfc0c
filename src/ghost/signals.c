#include "ghost/signals.h"

#include "node/base.h"
#include "node/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char status_path[32];

/* Each mask is in hexadecimal, with signal 1 in its last digit. */
static bool has_bit(const char *status, const char *label, int number)
{
    const char *line = strstr(status, label), *end = line ? strchr(line + 1, '\n') : NULL;
    if (!end)
        return false;
    char digit = end[-1 - (number - 1) / 4];
    return (digit >= 'a' ? digit - 'a' + 10 : digit - '0') >> (number - 1) % 4 & 1;
}

/* The program may set its handlers at any time, so we ask when the signal comes. */
static void follow(int number)
{
    static char status[16384];
    int error = errno, file = open(status_path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, status, sizeof status - 1);
    status[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
    if (!has_bit(status, "\nSigCgt:", number) && !has_bit(status, "\nSigIgn:", number) &&
        !has_bit(status, "\nSigBlk:", number)) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = error;
}

void signals_follow_ranks(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    int first = 0;
    while (!job_shares_node(first))
        first++;
    snprintf(status_path, sizeof status_path, "/proc/%d/status", job.processes[first].pid);
    struct sigaction action = {.sa_handler = follow, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}
