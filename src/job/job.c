#include "job/job.h"

#include "util/log.h"

#include <stdlib.h>

/* Until the placement is known, assume the worst. */
struct job job = {.oversubscribed = true, .is_crowded = true};

int job_translate(MPI_Group group, int size, MPI_Group into, int **ranks)
{
    /* Each post and start comes here, and calloc passes by the C library's quickest cache. */
    *ranks = resize_or_die(NULL, size, sizeof **ranks);
    int *members = resize_or_die(NULL, size, sizeof *members);
    for (int i = 0; i < size; i++)
        members[i] = i;
    int error = PMPI_Group_translate_ranks(group, size, members, into, *ranks);
    free(members);
    return error;
}

bool job_holds_group(MPI_Group group)
{
    int strangers;
    MPI_Group outside;
    PMPI_Group_difference(group, job.group, &outside);
    PMPI_Group_size(outside, &strangers);
    if (strangers > 0)
        PMPI_Group_free(&outside);
    return strangers == 0;
}

bool job_holds_all_of(MPI_Comm comm)
{
    int inter;
    MPI_Group group;
    if (!job.active || comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) || inter)
        return false;
    PMPI_Comm_group(comm, &group);
    bool holds = job_holds_group(group);
    PMPI_Group_free(&group);
    return holds;
}
