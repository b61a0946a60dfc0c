#include "thread/attribute_veto.h"

#include "thread/first_pause.h"
#include "thread/native_lock.h"

static int comm_key = MPI_KEYVAL_INVALID, type_key = MPI_KEYVAL_INVALID;
static atomic_bool has_marked_comm, has_marked_type;

/* The attribute's value is this, or else how many references MPI_Type_get_contents has added. */
#define VETOING ((void *)-1)

static int note_deletion(const void *value)
{
    if (value == VETOING)
        native_lock_lift_veto();
    return MPI_SUCCESS;
}

static int copy_afresh(void *copy, int *flag)
{
    *(void **)copy = NULL;
    *flag = true;
    return MPI_SUCCESS;
}

static int on_comm_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)key, (void)state, (void)value;
    return copy_afresh(copy, flag);
}

static int on_type_copy(MPI_Datatype type, int key, void *state, void *value, void *copy, int *flag)
{
    (void)type, (void)key, (void)state, (void)value;
    return copy_afresh(copy, flag);
}

static int on_comm_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    return note_deletion(value);
}

static int on_type_deletion(MPI_Datatype type, int key, void *value, void *state)
{
    (void)type, (void)key, (void)state;
    return note_deletion(value);
}

void attribute_veto_start(void)
{
    PMPI_Comm_create_keyval(on_comm_copy, on_comm_deletion, &comm_key, NULL);
    PMPI_Type_create_keyval(on_type_copy, on_type_deletion, &type_key, NULL);
}

void attribute_veto_stop(void)
{
    has_marked_comm = has_marked_type = false;
    PMPI_Comm_free_keyval(&comm_key);
    PMPI_Type_free_keyval(&type_key);
}

void attribute_veto_mark_comm(MPI_Comm comm)
{
    if (comm_key != MPI_KEYVAL_INVALID)
        has_marked_comm = !PMPI_Comm_set_attr(comm, comm_key, NULL);
}

void attribute_veto_mark_type(MPI_Datatype type)
{
    void *value;
    int is_marked;
    if (type_key == MPI_KEYVAL_INVALID)
        return;
    has_marked_type = true;
    PMPI_Type_get_attr(type, type_key, &value, &is_marked);
    if (!is_marked)
        PMPI_Type_set_attr(type, type_key, NULL);
}

void attribute_veto_add_reference(MPI_Datatype type)
{
    void *value;
    int is_marked = false;
    if (has_marked_type)
        PMPI_Type_get_attr(type, type_key, &value, &is_marked);
    if (is_marked && value != VETOING)
        PMPI_Type_set_attr(type, type_key, (void *)((intptr_t)value + 1));
}

int attribute_veto_free_comm(MPI_Comm *comm)
{
    void *value;
    int is_marked = false;
    if (has_marked_comm && comm && *comm != MPI_COMM_NULL && *comm != MPI_COMM_WORLD &&
        *comm != MPI_COMM_SELF) {
        int error = PMPI_Comm_get_attr(*comm, comm_key, &value, &is_marked);
        if (error)
            return error;
    }
    if (is_marked) {
        native_lock_veto();
        PMPI_Comm_set_attr(*comm, comm_key, VETOING);
    }
    int error = PMPI_Comm_free(comm);
    first_pause_check();
    return error;
}

int attribute_veto_free_type(MPI_Datatype *type)
{
    void *value;
    int is_marked = false;
    if (has_marked_type && type && *type != MPI_DATATYPE_NULL) {
        int error = PMPI_Type_get_attr(*type, type_key, &value, &is_marked);
        if (error)
            return error;
    }
    if (is_marked && value != VETOING) {
        if (!value)
            native_lock_veto();
        PMPI_Type_set_attr(*type, type_key, value ? (void *)((intptr_t)value - 1) : VETOING);
    }
    int error = PMPI_Type_free(type);
    first_pause_check();
    return error;
}
