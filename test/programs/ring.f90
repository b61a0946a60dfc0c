! Through mpif.h: each rank adds to a word of the next and reads it back. Rank 0 prints the size.
program ring
    implicit none
    include 'mpif.h'
    integer :: rank, ranks, next, win, total, request, ierror
    integer, volatile :: fetched
    integer(kind=MPI_ADDRESS_KIND) :: base, tag_ub
    integer(kind=MPI_ADDRESS_KIND), parameter :: bytes = 4096, at = 3
    integer, parameter :: start = 100
    logical :: found

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    next = mod(rank + 1, ranks)
    call MPI_Allreduce(1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    if (total /= ranks) error stop 'wrong sum'
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, tag_ub, found, ierror)
    if (.not. found .or. tag_ub < 32767) error stop 'wrong MPI_TAG_UB'

    call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, ierror)
    call MPI_Win_fence(0, win, ierror)
    call MPI_Put(start, 1, MPI_INTEGER, next, at, 1, MPI_INTEGER, win, ierror)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, ierror)
    call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win, ierror)
    call MPI_Accumulate(next, 1, MPI_INTEGER, next, at, 1, MPI_INTEGER, MPI_SUM, win, ierror)
    call MPI_Win_flush(next, win, ierror)
    call MPI_Rget(fetched, 1, MPI_INTEGER, next, at, 1, MPI_INTEGER, win, request, ierror)
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
    if (fetched /= start + next) error stop 'wrong value'
    call MPI_Win_unlock(next, win, ierror)
    call MPI_Win_free(win, ierror)

    if (rank == 0) print '(a, i0)', 'ranks ', ranks
    call MPI_Finalize(ierror)
end program ring
