/* Entry points that describe a session's process sets, which have no ghosts either. */
#include "job/job.h"
#include "thread/native_lock.h"
#include "util/log.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef MPI_SESSION_NULL
static int drop_ghosts(MPI_Session session, MPI_Group *group)
{
    MPI_Group world;
    int error = PMPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    if (error)
        return error;
    int size, ghosts = 0;
    PMPI_Group_size(*group, &size);
    int *processes, *members = allocate_or_die(size, sizeof *members);
    error = job_translate(*group, size, world, &processes);
    PMPI_Group_free(&world);
    for (int i = 0; i < size && !error; i++)
        if (processes[i] != MPI_UNDEFINED && job_is_ghost(processes[i]))
            members[ghosts++] = i;
    if (ghosts > 0) {
        MPI_Group whole = *group;
        error = PMPI_Group_excl(whole, ghosts, members, group);
        PMPI_Group_free(&whole);
    }
    free(processes);
    free(members);
    return error;
}

int MPI_Group_from_session_pset(MPI_Session session, const char *pset_name, MPI_Group *newgroup)
{
    ENTER_MPI;
    int error = PMPI_Group_from_session_pset(session, pset_name, newgroup);
    return error || !job.processes ? error : drop_ghosts(session, newgroup);
}

int MPI_Session_get_pset_info(MPI_Session session, const char *pset_name, MPI_Info *info)
{
    ENTER_MPI;
    MPI_Group group;
    int size, error = PMPI_Session_get_pset_info(session, pset_name, info);
    if (error || !job.processes || MPI_Group_from_session_pset(session, pset_name, &group))
        return error;
    char text[16];
    PMPI_Group_size(group, &size);
    PMPI_Group_free(&group);
    snprintf(text, sizeof text, "%d", size);
    return PMPI_Info_set(*info, "mpi_size", text);
}
#endif
