/* Never calls MPI_Init. Each rank prints the size of its world, as in sessions.f90. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    int ranks;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Group_size(group, &ranks);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    dprintf(1, "%d\n", ranks);
    return 0;
}
