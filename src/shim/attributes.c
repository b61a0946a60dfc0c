/* Entry points that set attributes, or free what may have some (thread/attribute_veto.h). */
#include "shim/rank.h"
#include "shim/world.h"
#include "thread/attribute_veto.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

int MPI_Comm_set_attr(MPI_Comm comm, int comm_keyval, void *attribute_val)
{
    ENTER_MPI;
    int error = PMPI_Comm_set_attr(world_inward(comm), comm_keyval, attribute_val);
    if (!error)
        attribute_veto_mark_comm(world_inward(comm));
    return error;
}

int MPI_Attr_put(MPI_Comm comm, int keyval, void *attribute_val)
{
    ENTER_MPI;
    int error = PMPI_Attr_put(world_inward(comm), keyval, attribute_val);
    if (!error)
        attribute_veto_mark_comm(world_inward(comm));
    return error;
}

int MPI_Type_set_attr(MPI_Datatype datatype, int type_keyval, void *attribute_val)
{
    ENTER_MPI;
    int error = PMPI_Type_set_attr(datatype, type_keyval, attribute_val);
    if (!error)
        attribute_veto_mark_type(datatype);
    return error;
}

int MPI_Comm_free(MPI_Comm *comm)
{
    ENTER_MPI;
    rank_before_blocking_call();
    return attribute_veto_free_comm(comm);
}

int MPI_Type_free(MPI_Datatype *datatype)
{
    ENTER_MPI;
    return attribute_veto_free_type(datatype);
}
