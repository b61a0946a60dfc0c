#include "datatype/contents.h"

#include "util/log.h"

#include <stdlib.h>

static void read_envelope(MPI_Datatype handle, struct recipe *recipe)
{
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(handle, &recipe->integers, &recipe->addresses, &recipe->large_counts,
                             &recipe->type_count, &recipe->constructor);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(handle, &integers, &addresses, &types, &recipe->constructor);
    recipe->integers = integers;
    recipe->addresses = addresses;
    recipe->large_counts = 0;
    recipe->type_count = types;
#endif
}

static void read_contents(MPI_Datatype handle, struct recipe *recipe)
{
    int64_t count = recipe->integers + recipe->addresses + recipe->large_counts;
    /* One allocation, widest items first: ARMCI-MPI makes a new type for every operation. */
    recipe->numbers = resize_or_die(NULL, 2 * (count + recipe->type_count), sizeof(int64_t));
    MPI_Count *large_counts = (MPI_Count *)(recipe->numbers + count);
    MPI_Aint *addresses = (MPI_Aint *)(large_counts + recipe->large_counts);
    recipe->members = (const struct datatype **)(addresses + recipe->addresses);
    recipe->types = (MPI_Datatype *)(recipe->members + recipe->type_count);
    int *integers = (int *)(recipe->types + recipe->type_count);
#if MPI_VERSION >= 4
    PMPI_Type_get_contents_c(handle, recipe->integers, recipe->addresses, recipe->large_counts,
                             recipe->type_count, integers, addresses, large_counts, recipe->types);
#else
    PMPI_Type_get_contents(handle, (int)recipe->integers, (int)recipe->addresses,
                           (int)recipe->type_count, integers, addresses, recipe->types);
#endif
    /* Only the two array constructors have integers after their large counts. */
    int64_t leading = recipe->integers, *out = recipe->numbers;
    if (recipe->large_counts && recipe->constructor == MPI_COMBINER_SUBARRAY)
        leading = 1;
    if (recipe->large_counts && recipe->constructor == MPI_COMBINER_DARRAY)
        leading = 3;
    for (int64_t i = 0; i < leading; i++)
        *out++ = integers[i];
    for (int64_t i = 0; i < recipe->addresses; i++)
        *out++ = addresses[i];
    for (int64_t i = 0; i < recipe->large_counts; i++)
        *out++ = large_counts[i];
    for (int64_t i = leading; i < recipe->integers; i++)
        *out++ = integers[i];
}

void recipe_read(MPI_Datatype handle, struct recipe *recipe)
{
    *recipe = (struct recipe){.handle = handle};
    read_envelope(handle, recipe);
    if (recipe->type_count > 0)
        read_contents(handle, recipe);
}

void recipe_release(struct recipe *recipe)
{
    for (int64_t i = 0; i < recipe->type_count; i++) {
        struct recipe part;
        read_envelope(recipe->types[i], &part);
        if (!recipe_is_predefined(&part))
            PMPI_Type_free(&recipe->types[i]);
    }
    free(recipe->numbers);
}
