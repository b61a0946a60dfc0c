! Rank 1 stays out of MPI until rank 0's half is complete, first of a message and then of a reduction.
! Then an operator of the program's must stay on its thread.
module checks
    use iso_c_binding
    implicit none
    interface
        integer(c_int) function gettid() bind(c)
            import
        end function
        subroutine usleep(microseconds) bind(c)
            import
            integer(c_int), value :: microseconds
        end subroutine
    end interface
contains
    ! Rank 1 waits for a file that rank 0 makes.
    subroutine meet(rank, name)
        integer :: rank, unit
        character(*) :: name
        logical :: exists
        if (rank == 0) open (newunit=unit, file=name)
        exists = rank == 0
        do while (.not. exists)
            call usleep(500)
            inquire (file=name, exist=exists)
        end do
    end subroutine
end module

subroutine add_integers(values, sums, count, type)
    use checks
    integer :: count, type, values(count), sums(count)
    if (gettid() /= getpid()) error stop 'the operator is on another thread'
    sums = sums + values
end subroutine

#ifdef USE_MPI_F08
subroutine add_pointed(values, sums, count, type)
    use iso_c_binding
    type(c_ptr), value :: values, sums
    integer :: count, type
    integer, pointer :: from(:), to(:)
    call c_f_pointer(values, from, [count])
    call c_f_pointer(sums, to, [count])
    call add_integers(from, to, count, type)
end subroutine
#define ADD add_pointed
#else
#define ADD add_integers
#endif

program background
#ifdef USE_MPI_F08
    use mpi_f08
#else
    use mpi
#endif
    use checks
    implicit none
    integer, parameter :: n = 100000
    integer, asynchronous :: mine(n), got(n)
    integer :: rank, level, ierror
#ifdef USE_MPI_F08
    type(MPI_Request) :: request
    type(MPI_Op) :: op
    procedure(MPI_User_function) :: add_pointed
#else
    integer :: request, op
    external add_integers
#endif

    call MPI_Init(ierror)
    call MPI_Query_thread(level, ierror)
    if (level /= MPI_THREAD_SINGLE) error stop 'wrong thread level'
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    mine = rank + 1
    got = 1

    if (rank == 0) call MPI_Issend(mine, n, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request, ierror)
    if (rank == 1) call MPI_Irecv(got, n, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, request, ierror)
    call finish('message', 1)
    call MPI_Iallreduce(mine, got, n, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, request, ierror)
    call finish('reduction', 2)

    call MPI_Op_create(ADD, .true., op, ierror)
    call MPI_Iallreduce(mine, got, n, MPI_INTEGER, op, MPI_COMM_WORLD, request, ierror)
    if (rank == 1) call usleep(50000)
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
    if (any(got /= 3)) error stop 'wrong sum'
    call MPI_Finalize(ierror)
contains
    subroutine finish(name, expected)
        character(*) :: name
        integer :: expected
        if (rank == 1) call meet(rank, name)
        call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
        if (rank == 0) call meet(rank, name)
        if (any(got /= expected)) error stop 'wrong data'
    end subroutine
end program
