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

/* Returns the first member that is in the job, or else outside it; MPI_UNDEFINED if there is none.
 * The group may be a session's, and MPICH 5 aborts in a set operation on that and ours. */
static int find_member(MPI_Group group, bool is_in_job)
{
    int size, *processes, member = 0;
    PMPI_Group_size(group, &size);
    job_translate(group, size, job.group, &processes);
    while (member < size && (processes[member] != MPI_UNDEFINED) != is_in_job)
        member++;
    free(processes);
    return member < size ? member : MPI_UNDEFINED;
}

int job_first_member(MPI_Group group)
{
    return find_member(group, true);
}

bool job_holds_group(MPI_Group group)
{
    return find_member(group, false) == MPI_UNDEFINED;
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
