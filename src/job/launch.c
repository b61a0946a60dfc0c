#include "job/launch.h"

#include "job/job.h"
#include "job/native.h"
#include "job/settings.h"
#include "util/base.h"
#include "util/log.h"
#include "util/process_tree.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* What LAUNCH_VARIABLE becomes for our descendants. */
#define STARTED "started"

/* The mark is an empty file that stays open. It outlasts any change to the environment. */
#define MARK "job of wraith "

struct launch launch;
static char mark[128];

static const struct {
    const char *name, **path;
} outputs[] = {
    {"WRAITH_REPORT", &settings.report},
    {"WRAITH_SUMMARY", &settings.summary},
    {"WRAITH_TRACE", &settings.trace},
};

static int number_in(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? (int)strtol(text, NULL, 10) : otherwise;
}

/* Takes a number and its colon from the front of the text. */
static int take_number(const char **text, int otherwise)
{
    char *end;
    long number = strtol(*text, &end, 10);
    bool found = end != *text;
    *text = end + (*end == ':');
    return found ? (int)number : otherwise;
}

/* `pids` is a pattern for the shell. A mark counts if its name starts with `name`. */
static int count_marks(const char *pids, const char *name)
{
    static const char prefix[] = "/memfd:";
    char text[sizeof mark + 32];
    glob_t files;
    int count = 0;
    snprintf(text, sizeof text, "/proc/%s/fd/*", pids);
    if (glob(text, GLOB_NOSORT, NULL, &files) != 0)
        return 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        text[larger(readlink(files.gl_pathv[i], text, sizeof text - 1), 0)] = '\0';
        count += strncmp(text, prefix, strlen(prefix)) == 0 &&
                 strncmp(text + strlen(prefix), name, strlen(name)) == 0;
    }
    globfree(&files);
    return count;
}

/* Python gives its children the environment as it was before MPI_Init. */
static void drop_outputs_of(const char *pid)
{
    char path[64], *entry = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "/proc/%s/environ", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    while (getdelim(&entry, &capacity, '\0', file) > 0) {
        char *value = entry;
        const char *name = strsep(&value, "=");
        for (size_t i = 0; value && i < COUNT_OF(outputs); i++) {
            const char *ours = strcmp(name, outputs[i].name) == 0 ? getenv(name) : NULL;
            if (ours && strcmp(ours, value) == 0)
                *outputs[i].path = NULL;
        }
    }
    free(entry);
    fclose(file);
}

static void find_outer_ranks(void)
{
    for (int pid = getppid(); pid; pid = process_parent(pid)) {
        char text[16];
        snprintf(text, sizeof text, "%d", pid);
        if (count_marks(text, MARK) > 0) {
            launch.has_outer_rank = true;
            drop_outputs_of(text);
        }
    }
}

/* Returns LD_PRELOAD less Wraith, for the caller to free, or NULL if Wraith is not in it. */
static char *other_preloads(void)
{
    static const char ours[] = "libwraith.so";
    const char *list = getenv("LD_PRELOAD");
    if (!list || !strstr(list, ours))
        return NULL;
    char *others = allocate_or_die(strlen(list) + 2, 1), *end = others;
    for (size_t length; *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ": ");
        if (length > 0 && !memmem(list, length, ours, strlen(ours)))
            end += sprintf(end, "%s%.*s", end > others ? ":" : "", (int)length, list);
    }
    return others;
}

void launch_read(void)
{
    const char *value = getenv(LAUNCH_VARIABLE), *rest = value ? value : "";
    launch.ranks = take_number(&rest, 0);
    launch.processes = take_number(&rest, 0);
    launch.process = take_number(&rest, -1);
    launch.is_direct = take_number(&rest, 0) == getpid();
    launch.is_as_seen = launch_is_as_seen(rest);
    /* wraith-run has found no need for any. A setting would also reach the jobs that we start. */
    if (launch.ranks && launch.ranks == launch.processes && !settings.ghosts_is_set)
        settings.ghosts = 0;
    launch.local_process = number_in(native.local_process_variable, -1);
    launch.local_size = number_in(native.local_size_variable, 0);
    find_outer_ranks();

    /* A rank took Wraith out of LD_PRELOAD, so whoever has put it back knows of the ghosts. */
    char *preloaded = other_preloads();
    bool is_started = value && strcmp(value, STARTED) == 0;
    launch.is_inherited = is_started ? !preloaded : !launch.processes && launch.has_outer_rank;
    free(preloaded);
}

/* Returns its pid, or 0. */
static int pmi_server(void)
{
    struct ucred agent = {0};
    getsockopt(number_in("PMI_FD", -1), SOL_SOCKET, SO_PEERCRED, &agent,
               &(socklen_t){sizeof agent});
    return agent.pid;
}

bool launch_has_slurms_pmi(void)
{
    return process_is_named(pmi_server(), "slurmstepd");
}

/* The name is common to the job's processes on the launcher's node. */
static void name_mark(void)
{
    if (native.is_open_mpi) {
        const char *space = getenv("PMIX_NAMESPACE");
        snprintf(mark, sizeof mark, MARK "%.100s.", space ? space : "");
        return;
    }
    snprintf(mark, sizeof mark, MARK "%d.", pmi_server());
}

void launch_announce(void)
{
    name_mark();
    memfd_create(mark, MFD_CLOEXEC);
    setenv(LAUNCH_VARIABLE, STARTED, true);
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        unsetenv(outputs[i].name);
    /* A nested job may well be of another MPI. */
    char *others = other_preloads();
    if (others && *others)
        setenv("LD_PRELOAD", others, true);
    else if (others)
        unsetenv("LD_PRELOAD");
    free(others);
}

bool launch_is_nested(int process, int size)
{
    if (!launch.processes)
        return launch.is_inherited;
    if (launch.process < 0 || size == 1)
        return size != launch.processes;
    return process != launch.process;
}

void launch_refuse_split_job(int size)
{
    const char *advice = launch_split_advice(launch.processes, size, launch.is_direct,
                                             launch.is_as_seen && !launch.has_outer_rank);
    if (advice)
        log_fatal(LAUNCH_SPLIT_JOB, launch.processes, size, advice);
}

void launch_tell_of_ghosts(void)
{
    if (job.ranks < job.size && !launch.processes && !settings.ghosts_is_set)
        log_message(
            "the program sees %d of its %d processes, and the rest are ghosts. To keep all "
            "as ranks, use wraith-run or set WRAITH_GHOSTS=0; WRAITH_GHOSTS=1 accepts this.",
            job.ranks, job.size);
}

bool launch_has_wraith_everywhere(int size)
{
    return launch.local_size > 0 && (launch.local_size == size || launch.processes == size) &&
           count_marks("[0-9]*", mark) >= launch.local_size;
}
