#include "thread/file_queue.h"

#include "job/error.h"
#include "job/job.h"
#include "job/native.h"
#include "job/progress.h"
#include "thread/demand.h"
#include "thread/file_pointer.h"
#include "util/grequest_stubs.h"
#include "util/log.h"

#include <stdlib.h>

struct entry {
    struct entry *next;
    struct file_access access;
    bool is_started;
    bool guards_pointer; /* the program has used it while this, or one before it, was queued */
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

#define START(suffix, count)                                                                       \
    (access->at_pointer ? access->writes ? PMPI_File_iwrite_all##suffix(access->file, DATA(count)) \
                                         : PMPI_File_iread_all##suffix(access->file, DATA(count))  \
     : access->writes ? PMPI_File_iwrite_at_all##suffix(access->file, access->offset, DATA(count)) \
                        : PMPI_File_iread_at_all##suffix(access->file, access->offset, DATA(count)))
#define DATA(count) access->buffer, count, access->type, request

static int start(const struct file_access *access, MPI_Request *request)
{
#if MPI_VERSION >= 4
    if (access->count != (int)access->count)
        return START(_c, access->count);
#endif
    return START(, (int)access->count);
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

/* Returns whether it is over. One of ROMIO's steps sets the pointer back to where it was at the
 * start, even in an operation with an offset of its own. */
static bool step(struct entry *entry)
{
    int done = false;
    struct file_pointer pointer = {0};
    if (entry->guards_pointer)
        pointer = file_pointer_read(entry->access.file);
    if (!entry->is_started)
        entry->error = start_late(entry);
    if (!entry->error)
        entry->error = CATCHING_ERRORS(PMPI_Test(&entry->native, &done, &entry->status));
    file_pointer_write(&pointer);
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

/* Gives each of the file's waiting operations the offset that it would have had at its call. */
static void guard_pointer(MPI_File file)
{
    struct file_pointer pointer = file_pointer_read(file);
    for (struct entry *entry = queue; entry; entry = entry->next) {
        struct file_access *access = &entry->access;
        if (access->file != file)
            continue;
        entry->guards_pointer = true;
        if (!entry->is_started && access->at_pointer) {
            access->offset = file_pointer_advance(&pointer, access->count, access->type);
            access->at_pointer = false;
        }
    }
    file_pointer_write(&pointer);
}

void file_queue_guard_pointer(MPI_File file)
{
    if (!file_queue_length)
        return;
    global_lock();
    const struct entry *first = first_of(file);
    if (first && !first->guards_pointer)
        guard_pointer(file);
    global_unlock();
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
    if (first_of(entry->access.file)->guards_pointer)
        guard_pointer(entry->access.file);
}

int file_queue_add(struct file_access access, MPI_Request *request)
{
    /* The program may free its datatype at once. A duplicate would run its attributes' callbacks.
     */
    PMPI_Type_contiguous(1, access.type, &access.type);
    PMPI_Type_commit(&access.type);
    MPI_Request started = MPI_REQUEST_NULL;
    bool is_first = LOCKED(!first_of(access.file));
    int error = is_first ? start(&access, &started) : MPI_SUCCESS;
    if (error) {
        PMPI_Type_free(&access.type);
        return error;
    }

    struct entry *entry = allocate_or_die(1, sizeof *entry);
    *entry =
        (struct entry){.access = access, .is_started = is_first, .native = started, .holders = 2};
    PMPI_Grequest_start(describe, release, grequest_stub_cancel, entry, &entry->proxy);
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
