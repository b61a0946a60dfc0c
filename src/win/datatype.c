/* A derived type carries its record as an attribute, so the host tells us when it goes. */
#include "win/datatype.h"

#include "node/error.h"
#include "node/job.h"
#include "node/log.h"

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

static int find_or_flatten(MPI_Datatype handle, const struct datatype **type)
{
    /* Datatype calls report a bad handle to the world's error handler, which is not the one that
     * the program expects, and none of them tells whether a type is committed. A send does both. */
    if (PMPI_Send(type, 1, handle, MPI_PROC_NULL, 0, job.alone) != MPI_SUCCESS)
        return FAIL(MPI_ERR_TYPE, "a datatype is null, freed or not committed");
    int found;
    PMPI_Type_get_attr(handle, keyval, type, &found);
    if (found)
        return MPI_SUCCESS;

    struct datatype *record = resize_or_die(NULL, 1, sizeof *record);
    int error = flatten(handle, record);
    if (error) {
        forget(handle, keyval, record, NULL);
        return error;
    }
    if (record->predefined)
        map_put(&predefined_datatypes, (uintptr_t)handle, record);
    else
        PMPI_Type_set_attr(handle, keyval, record);
    *type = record;
    return MPI_SUCCESS;
}

int datatype_find(MPI_Datatype handle, const struct datatype **type)
{
    *type = datatype_find_known(handle);
    return *type ? MPI_SUCCESS : find_or_flatten(handle, type);
}
