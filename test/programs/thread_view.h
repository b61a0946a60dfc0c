/* The progress thread, as /proc shows it. */
#ifndef THREAD_VIEW_H
#define THREAD_VIEW_H

#include "board.h"

#include <dirent.h>
#include <pthread.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#ifndef HAS_PARTITIONS
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

/* Reads a number from a thread's status file. */
static inline unsigned long status_of(long thread, const char *label, int base)
{
    char name[64], text[4096] = "";
    snprintf(name, sizeof name, "/proc/self/task/%ld/status", thread);
    int file = open(name, O_RDONLY);
    if (file < 0 || read(file, text, sizeof text - 1) < 0)
        return 0;
    close(file);
    const char *found = strstr(text, label);
    return !found ? 0 : base ? strtoul(found + strlen(label), NULL, base) : 1;
}

/* Returns 0 if there is none. */
static inline long progress_thread(void)
{
    long found = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && !found && (entry = readdir(threads));)
        if (status_of(strtol(entry->d_name, NULL, 10), "Name:\twraith-progress", 0))
            found = strtol(entry->d_name, NULL, 10);
    if (threads)
        closedir(threads);
    return found;
}

static inline unsigned long naps_so_far(void)
{
    long thread = progress_thread();
    CHECK(thread);
    return status_of(thread, "\nvoluntary_ctxt_switches:", 10);
}

/* Returns once the thread has had every chance to poll. */
static inline void await_naps(unsigned long count)
{
    for (unsigned long end = naps_so_far() + count; naps_so_far() < end;)
        usleep(500);
}

/* Returns once the thread has stopped waking up. It would wake 15 times between two looks. */
static inline void await_sleep(void)
{
    long thread = progress_thread();
    for (unsigned long naps = 0; naps != naps_so_far() || !status_of(thread, "State:\tS", 0);) {
        naps = naps_so_far();
        usleep(60000);
    }
}

/* The level that TEST_THREADS asks for. */
static inline int chosen_level(void)
{
    return getenv("TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
}

#endif
