#include "stats/stats.h"

#include "job/job.h"
#include "job/progress.h"
#include "util/base.h"
#include "util/global_lock.h"
#include "util/log.h"
#include "util/map.h"

#include <stdio.h>

const char *const route_names[ROUTES] = {"direct", "target", "ghost", "host"};

const struct pass_reason_text pass_reasons[PASS_REASONS] = {
    [PASS_DECLINED] = {"async_config is off", "remove that info key, or CSP_ASYNC_CONFIG"},
    [PASS_OTHER_JOB] = {"it spans several jobs", "start its ranks as one job"},
    [PASS_NO_MAPPING] = {"the processes of a node cannot share memory",
                         "run them as one user, in one container"},
    [PASS_NO_COPYING] = {"the kernel refuses process_vm_readv",
                         "allow that call, or use MPI_Win_allocate"},
    [PASS_DEVICE] = {"it is not in host memory", "only the MPI library can serve a GPU's memory"},
    [PASS_DEVICE_MAY_ATTACH] = {"it is dynamic, and a GPU's memory may be attached",
                                "if none is, give it mpi_assert_memory_alloc_kinds=mpi,system"},
    [PASS_NO_GHOST] = {"one of its nodes has no ghost", "give each node one"},
    [PASS_SEVERAL_NODES] = {"it is shared but spans nodes",
                            "make its communicator with MPI_Comm_split_type"},
};

const char *const thread_causes[THREAD_STATES] = {
    [THREAD_DECLINED] = "WRAITH_PROGRESS_THREAD is 0",
    [THREAD_LEVEL_TOO_LOW] = "the MPI library is below MPI_THREAD_SERIALIZED",
    [THREAD_BESIDE_DEVICE] = "the MPI library has loaded a GPU's driver",
    [THREAD_UNWRAPPED_CALL] = "the program imports an MPI function that Wraith does not wrap",
    [THREAD_REFUSED] = "the system refused another thread",
};

struct stats stats;

struct record {
    struct window_stats window;
    struct record *next;
};

static struct record *records, *unlisted[PASS_REASONS];
static int record_count;
static struct map open_windows; /* their records, by handle */

void usage_add(struct usage *sum, const struct usage *part)
{
    for (int route = 0; route < ROUTES; route++) {
        sum->operations[route] += part->operations[route];
        sum->bytes[route] += part->bytes[route];
    }
    sum->wait += part->wait;
}

void stats_tables(int64_t bytes)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int64_t in_use;
    pthread_mutex_lock(&mutex);
    in_use += bytes;
    stats.table_bytes = larger(stats.table_bytes, in_use);
    pthread_mutex_unlock(&mutex);
}

static struct record *add_record(struct window_stats window)
{
    struct record *record = allocate_or_die(1, sizeof *record);
    *record = (struct record){window, records};
    record_count++;
    return records = record;
}

static int first_of_job(MPI_Comm comm)
{
    MPI_Group group;
    PMPI_Comm_group(comm, &group);
    int first = job_first_member(group);
    PMPI_Group_free(&group);
    return first;
}

struct window_stats *stats_open_window(MPI_Win handle, MPI_Comm comm, int flavour,
                                       enum pass_reason reason)
{
    static int serials;
    if (!job.active || !job.wants_report)
        return NULL;
    int rank, ranks;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    /* Ranks of another job cannot be asked, so such a window is never listed. */
    int name[2] = {job.self, LISTED_WINDOWS};
    bool counts = rank == 0;
    if (!job_holds_all_of(comm)) {
        counts = rank == first_of_job(comm);
    } else {
        global_lock();
        if (rank == 0 && serials < LISTED_WINDOWS)
            name[1] = serials++;
        global_unlock();
        WAIT_FOR_CALL(WAIT_FOR_WINDOW, PMPI_Ibcast, name, 2, MPI_INT, 0, comm);
    }

    global_lock();
    bool listed = name[1] < LISTED_WINDOWS;
    if (!listed && !unlisted[reason])
        unlisted[reason] = add_record(
            (struct window_stats){.leader = NO_PROCESS, .serial = (int)reason, .reason = reason});
    struct record *record =
        listed
            ? add_record((struct window_stats){name[0], name[1], ranks, flavour, .reason = reason})
            : unlisted[reason];
    record->window.count += counts;
    stats.windows[reason] += counts;
    map_put(&open_windows, (uintptr_t)handle, &record->window);
    global_unlock();
    return &record->window;
}

struct window_stats *stats_find_window(MPI_Win handle)
{
    return map_find(&open_windows, (uintptr_t)handle);
}

/* Programs name a window after making it, so we ask as late as we can. */
static void read_name(struct window_stats *window, MPI_Win handle)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    if (window->leader != NO_PROCESS)
        PMPI_Win_get_name(handle, name, &(int){0});
    snprintf(window->name, sizeof window->name, "%.*s", (int)sizeof window->name - 1, name);
}

void stats_close_window(MPI_Win handle)
{
    global_lock();
    struct window_stats *window = stats_find_window(handle);
    if (window)
        read_name(window, handle);
    map_remove(&open_windows, (uintptr_t)handle);
    global_unlock();
}

struct window_stats *stats_list_windows(int *count)
{
    for (size_t i = 0; i < open_windows.capacity; i++)
        if (open_windows.entries[i].value)
            read_name(open_windows.entries[i].value, (MPI_Win)open_windows.entries[i].key);
    struct window_stats *list = allocate_or_die(record_count, sizeof *list);
    *count = 0;
    for (const struct record *record = records; record; record = record->next)
        list[(*count)++] = record->window;
    return list;
}
