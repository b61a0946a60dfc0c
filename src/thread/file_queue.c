#include "thread/file_queue.h"

#include "job/error.h"
#include "job/job.h"
#include "job/native.h"
#include "job/progress.h"
#include "thread/demand.h"
#include "util/log.h"

#include <stdlib.h>

struct entry {
    struct entry *next;
    struct file_access access;
    bool is_started;
    MPI_Request native, proxy;
    MPI_Status status;
    int error;
    atomic_int holders; /* the queue and the proxy, which the program may free at any time */
};

static struct entry *queue; /* oldest first; under the global lock */
atomic_int file_queue_length;

static int describe(void *state, MPI_Status *status)
{
    const struct entry *entry = state;
    int error = status->MPI_ERROR;
    *status = entry->status;
    status->MPI_ERROR = error;
    return entry->error;
}

static int release(void *state)
{
    struct entry *entry = state;
    if (--entry->holders == 0)
        free(entry);
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static int start(const struct file_access *access, MPI_Request *request)
{
#if MPI_VERSION >= 4
    if (access->count != (int)access->count)
        return access->writes
                   ? PMPI_File_iwrite_at_all_c(access->file, access->offset, access->buffer,
                                               access->count, access->type, request)
                   : PMPI_File_iread_at_all_c(access->file, access->offset, access->buffer,
                                              access->count, access->type, request);
#endif
    return access->writes ? PMPI_File_iwrite_at_all(access->file, access->offset, access->buffer,
                                                    (int)access->count, access->type, request)
                          : PMPI_File_iread_at_all(access->file, access->offset, access->buffer,
                                                   (int)access->count, access->type, request);
}

/* Its error is for the proxy to raise. */
static int start_late(struct entry *entry)
{
    MPI_Errhandler handler;
    PMPI_File_get_errhandler(entry->access.file, &handler);
    PMPI_File_set_errhandler(entry->access.file, MPI_ERRORS_RETURN);
    int error = CATCHING_ERRORS(start(&entry->access, &entry->native));
    PMPI_File_set_errhandler(entry->access.file, handler);
    PMPI_Errhandler_free(&handler);
    entry->is_started = true;
    return error;
}

static const struct entry *first_of(MPI_File file)
{
    const struct entry *entry = queue;
    while (entry && entry->access.file != file)
        entry = entry->next;
    return entry;
}

/* Returns whether it is over. */
static bool step(struct entry *entry)
{
    int done = false;
    if (!entry->is_started)
        entry->error = start_late(entry);
    if (!entry->error)
        entry->error = CATCHING_ERRORS(PMPI_Test(&entry->native, &done, &entry->status));
    return done || entry->error;
}

static void count(int change)
{
    file_queue_length += change;
    demand_add(&demand.transfers, change);
}

static enum progress advance(void *state)
{
    (void)state;
    enum progress progress = queue ? PROGRESS_POLLED : PROGRESS_IDLE;
    for (struct entry **place = &queue, *entry; (entry = *place);) {
        if (first_of(entry->access.file) != entry || !step(entry)) {
            place = &entry->next;
            continue;
        }
        *place = entry->next;
        PMPI_Type_free(&entry->access.type);
        PMPI_Grequest_complete(entry->proxy);
        release(entry);
        count(-1);
        progress = PROGRESS_MADE;
    }
    return progress;
}

bool file_queue_takes(const struct file_access *access, const MPI_Request *request)
{
    MPI_Group group;
    /* A send to nobody checks the datatype, and tells no handler of the program's. */
    if (!native.must_test_file_requests || !job.active || !request ||
        access->file == MPI_FILE_NULL || access->count < 0 || access->offset < 0 ||
        PMPI_Send(access, 1, access->type, MPI_PROC_NULL, 0, job.alone) ||
        PMPI_File_get_group(access->file, &group))
        return false;
    bool is_ours = job_holds_group(group);
    PMPI_Group_free(&group);
    return is_ours;
}

static void free_if_derived(MPI_Datatype type)
{
    int integers, addresses, types, combiner;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        PMPI_Type_free(&type);
}

/* The pointer moves when the operation is called, however late it starts. */
static int move_pointer(const struct file_access *access)
{
    MPI_Datatype element, pattern;
    MPI_Count element_size, size;
    char representation[MPI_MAX_DATAREP_STRING];
    int error =
        PMPI_File_get_view(access->file, &(MPI_Offset){0}, &element, &pattern, representation);
    if (error)
        return error;
    PMPI_Type_size_x(element, &element_size);
    PMPI_Type_size_x(access->type, &size);
    free_if_derived(element);
    free_if_derived(pattern);
    return PMPI_File_seek(access->file,
                          access->offset + access->count * size / larger(element_size, 1),
                          MPI_SEEK_SET);
}

static void append(struct entry *entry)
{
    static struct progress_source source = {.advance = advance};
    static bool is_registered;
    if (!is_registered)
        progress_register(&source);
    is_registered = true;
    struct entry **place = &queue;
    while (*place)
        place = &(*place)->next;
    *place = entry;
    count(1);
}

int file_queue_add(struct file_access access, MPI_Request *request)
{
    int error =
        access.at_pointer ? PMPI_File_get_position(access.file, &access.offset) : MPI_SUCCESS;
    /* The program may free its datatype at once. A duplicate would run its attributes' callbacks.
     */
    PMPI_Type_contiguous(1, access.type, &access.type);
    PMPI_Type_commit(&access.type);
    MPI_Request started = MPI_REQUEST_NULL;
    bool is_first = LOCKED(!first_of(access.file));
    if (!error && is_first)
        error = start(&access, &started);
    if (!error && access.at_pointer)
        error = move_pointer(&access);
    if (error) {
        PMPI_Type_free(&access.type);
        return error;
    }

    struct entry *entry = allocate_or_die(1, sizeof *entry);
    *entry =
        (struct entry){.access = access, .is_started = is_first, .native = started, .holders = 2};
    PMPI_Grequest_start(describe, release, cancel, entry, &entry->proxy);
    *request = entry->proxy;
    global_lock();
    append(entry);
    global_unlock();
    return MPI_SUCCESS;
}

void file_queue_drain(MPI_File file)
{
    if (!file_queue_length)
        return;
    global_lock();
    WAIT_UNTIL(!first_of(file), stuck_say, MPI_WIN_NULL, "%s",
               "the other ranks' part of collective file I/O");
    global_unlock();
}
