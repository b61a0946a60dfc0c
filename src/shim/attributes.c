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

static int add_references(int error, MPI_Datatype datatype, const MPI_Datatype *members)
{
    int combiner;
#if MPI_VERSION >= 4
    MPI_Count count = 0, unused;
    if (!error)
        PMPI_Type_get_envelope_c(datatype, &unused, &unused, &unused, &count, &combiner);
#else
    int count = 0, unused;
    if (!error)
        PMPI_Type_get_envelope(datatype, &unused, &unused, &count, &combiner);
#endif
    while (count > 0)
        attribute_veto_add_reference(members[--count]);
    return error;
}

int MPI_Type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses,
                          int max_datatypes, int integers[], MPI_Aint addresses[],
                          MPI_Datatype datatypes[])
{
    ENTER_MPI;
    return add_references(PMPI_Type_get_contents(datatype, max_integers, max_addresses,
                                                 max_datatypes, integers, addresses, datatypes),
                          datatype, datatypes);
}

#if MPI_VERSION >= 4
int MPI_Type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                            MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
                            MPI_Aint addresses[], MPI_Count large_counts[],
                            MPI_Datatype datatypes[])
{
    ENTER_MPI;
    return add_references(PMPI_Type_get_contents_c(datatype, max_integers, max_addresses,
                                                   max_large_counts, max_datatypes, integers,
                                                   addresses, large_counts, datatypes),
                          datatype, datatypes);
}
#endif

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
