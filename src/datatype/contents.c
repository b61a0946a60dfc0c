#include "datatype/contents.h"

#include "util/log.h"

#include <stdlib.h>

static void read_envelope(MPI_Datatype handle, struct contents *contents)
{
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(handle, &contents->integers, &contents->addresses,
                             &contents->large_counts, &contents->type_count,
                             &contents->constructor);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &contents->constructor);
    contents->integers = integers;
    contents->addresses = addresses;
    contents->large_counts = 0;
    contents->type_count = types;
#endif
}

static void read_contents(MPI_Datatype handle, struct contents *contents)
{
    int64_t count = contents->integers + contents->addresses + contents->large_counts;
    /* One allocation, widest items first: ARMCI-MPI makes a new type for every operation. */
    contents->numbers = resize_or_die(NULL, 2 * (count + contents->type_count), sizeof(int64_t));
    MPI_Count *large_counts = (MPI_Count *)(contents->numbers + count);
    MPI_Aint *addresses = (MPI_Aint *)(large_counts + contents->large_counts);
    contents->members = (const struct datatype **)(addresses + contents->addresses);
    contents->types = (MPI_Datatype *)(contents->members + contents->type_count);
    int *integers = (int *)(contents->types + contents->type_count);
#if MPI_VERSION >= 4
    PMPI_Type_get_contents_c(handle, contents->integers, contents->addresses,
                             contents->large_counts, contents->type_count, integers, addresses,
                             large_counts, contents->types);
#else
    PMPI_Type_get_contents(handle, (int)contents->integers, (int)contents->addresses,
                           (int)contents->type_count, integers, addresses, contents->types);
#endif
    /* Only the two array constructors have integers after their large counts. */
    int64_t leading = contents->integers, *out = contents->numbers;
    if (contents->large_counts && contents->constructor == MPI_COMBINER_SUBARRAY)
        leading = 1;
    if (contents->large_counts && contents->constructor == MPI_COMBINER_DARRAY)
        leading = 3;
    for (int64_t i = 0; i < leading; i++)
        *out++ = integers[i];
    for (int64_t i = 0; i < contents->addresses; i++)
        *out++ = addresses[i];
    for (int64_t i = 0; i < contents->large_counts; i++)
        *out++ = large_counts[i];
    for (int64_t i = leading; i < contents->integers; i++)
        *out++ = integers[i];
}

void contents_read(MPI_Datatype handle, struct contents *contents)
{
    *contents = (struct contents){.handle = handle};
    read_envelope(handle, contents);
    if (contents->type_count > 0)
        read_contents(handle, contents);
}

void contents_release(struct contents *contents)
{
    for (int64_t i = 0; i < contents->type_count; i++) {
        struct contents part;
        read_envelope(contents->types[i], &part);
        if (!contents_is_predefined(&part))
            PMPI_Type_free(&contents->types[i]);
    }
    free(contents->numbers);
}
