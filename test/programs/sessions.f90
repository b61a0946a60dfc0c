! A Fortran program that never calls MPI_Init. Each rank prints the size of its world.
program sessions
    use mpi_f08
    implicit none
    type(MPI_Session) :: session
    type(MPI_Group) :: group
    integer :: ranks

    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
    call MPI_Group_from_session_pset(session, 'mpi://WORLD', group)
    call MPI_Group_size(group, ranks)
    call MPI_Group_free(group)
    call MPI_Session_finalize(session)
    print '(i0)', ranks
end program
