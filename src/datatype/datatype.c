/* A derived type carries its record as an attribute, so the MPI library tells us when it goes. So
 * do the types that it is made of, which are then flattened once, however often they are used. */
#include "datatype/datatype.h"

#include "datatype/layout_pool.h"
#include "job/error.h"
#include "job/job.h"
#include "util/log.h"

#include <stdlib.h>

struct map predefined_datatypes;
static int keyval;

static int forget(MPI_Datatype handle, int key, void *record, void *state)
{
    (void)handle, (void)key, (void)state;
    struct datatype *type = record;
    layout_release(&type->layout);
    free(type);
    return MPI_SUCCESS;
}

void datatype_start(void)
{
    PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &keyval, NULL);
}

void datatype_stop(void)
{
    PMPI_Type_free_keyval(&keyval);
}

static const struct datatype *find_record(MPI_Datatype handle)
{
    const struct datatype *type = datatype_find_known(handle);
    int found = type != NULL;
    if (!found)
        PMPI_Type_get_attr(handle, keyval, &type, &found);
    return found ? type : NULL;
}

/* `pool` may be NULL. */
static int make_record(const struct contents *contents, struct layout_pool *pool,
                       const struct datatype **type)
{
    struct datatype *record = resize_or_die(NULL, 1, sizeof *record);
    int error = flatten(contents, record);
    if (error) {
        forget(contents->handle, keyval, record, NULL);
        return error;
    }
    if (pool)
        layout_pool_share(pool, &record->layout);
    if (record->predefined)
        map_put(&predefined_datatypes, (uintptr_t)contents->handle, record);
    else
        PMPI_Type_set_attr(contents->handle, keyval, record);
    *type = record;
    return MPI_SUCCESS;
}

/* A type that waits for the records of its members. Types may nest deeper than a thread's stack
 * would allow. */
struct frame {
    struct frame *outer;
    struct contents contents;
    int64_t found;
};

static struct frame *push(struct frame *outer, MPI_Datatype handle)
{
    struct frame *frame = resize_or_die(NULL, 1, sizeof *frame);
    frame->outer = outer;
    frame->found = 0;
    contents_read(handle, &frame->contents);
    return frame;
}

static int make_records(MPI_Datatype handle, const struct datatype **type)
{
    struct layout_pool pool = {0};
    int error = MPI_SUCCESS;
    for (struct frame *frame = push(NULL, handle); frame;) {
        struct contents *contents = &frame->contents;
        if (!error && frame->found < contents->type_count) {
            contents->members[frame->found] = find_record(contents->types[frame->found]);
            if (contents->members[frame->found])
                frame->found++;
            else
                frame = push(frame, contents->types[frame->found]);
            continue;
        }
        struct frame *outer = frame->outer;
        if (!error)
            error = make_record(contents, outer ? &pool : NULL, type);
        contents_release(contents);
        free(frame);
        frame = outer;
    }
    layout_pool_release(&pool);
    return error;
}

static int find_or_flatten(MPI_Datatype handle, const struct datatype **type)
{
    /* Datatype calls report a bad handle to the world's error handler, which is not the one that
     * the program expects, and none of them tells whether a type is committed. A send does both. */
    if (PMPI_Send(type, 1, handle, MPI_PROC_NULL, 0, job.alone) != MPI_SUCCESS)
        return FAIL(MPI_ERR_TYPE, "a datatype is null, freed or not committed");
    *type = find_record(handle);
    return *type ? MPI_SUCCESS : make_records(handle, type);
}

int datatype_find(MPI_Datatype handle, const struct datatype **type)
{
    *type = datatype_find_known(handle);
    return *type ? MPI_SUCCESS : find_or_flatten(handle, type);
}
