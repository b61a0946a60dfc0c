! Every routine of the module `wraith`, with integer handles or, under -DF08, with mpi_f08's types.
! Each rank writes to the next. Run with "fatal", it gives a channel a bad buffer and must not return.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
#define CHECK(condition) call check(condition, __LINE__)

program module_test
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
#ifdef F08
  use mpi_f08
#else
  use mpi
#endif
  use wraith
  implicit none

  integer, parameter :: ak = MPI_ADDRESS_KIND, ck = MPI_COUNT_KIND, length = 64
  HANDLE(MPI_Win) :: win
  integer, volatile :: cells(0:length - 1)
  integer :: rank, ranks, next, previous, ierror
  character(len=20) :: text

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  next = modulo(rank + 1, ranks)
  previous = modulo(rank - 1, ranks)
  call MPI_Win_create(cells, 4_ak * length, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierror)

  call get_command_argument(1, text)
  if (text == 'fatal') call refused_sections()
  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, ierror)

  text = 'padded name'
  call wraith_region_begin(text)
  call wraith_region_begin(repeat('x', 300))
  call wraith_region_end()
  call buffers_of_any_type()
  call bottom()
  call accumulate_and_multicast()
  call counters()
  call channels()
  call refused_sections()
  call collectives()
  call errors()
  call wraith_region_end()

  call wraith_version(text)
  if (rank == 0) print '(3a)', '[', text, ']'
  call MPI_Win_free(win, ierror)
  call MPI_Finalize(ierror)

contains

  subroutine check(condition, line)
    logical, intent(in) :: condition
    integer, intent(in) :: line
    if (condition) return
    print '(a, i0, a, i0)', 'rank ', rank, ' failed on line ', line
    error stop 1
  end subroutine

  logical function is_class(code, wanted)
    integer, intent(in) :: code, wanted
    integer :: found, ignored
    call MPI_Error_class(code, found, ignored)
    is_class = found == wanted
  end function

  subroutine start_afresh()
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    cells = 0
    ierror = -1
    call wraith_win_set_counters(win, 4, ierror)
    CHECK(ierror == MPI_SUCCESS)
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
  end subroutine

  subroutine buffers_of_any_type()
    type pair
      integer :: first
      real :: second
    end type
    integer :: matrix(3, 2), i
    logical :: served
    call wraith_win_is_served(win, served)
    CHECK(served .eqv. .true.)

    call start_afresh()
    matrix = reshape([(10 * rank + i, i = 1, 6)], [3, 2])
    call wraith_put_counted(rank, 1, MPI_INTEGER, next, 0_ak, 1, MPI_INTEGER, 0, win)
    call wraith_put_counted(matrix, 6, MPI_INTEGER, next, 1_ak, 6, MPI_INTEGER, 0, win)
    call wraith_put_counted(matrix(2, :), 2, MPI_INTEGER, next, 7_ak, 2, MPI_INTEGER, 0, win)
    call wraith_put_counted((1.5, -2.0), 1, MPI_COMPLEX, next, 9_ak, 1, MPI_COMPLEX, 0, win)
    call wraith_put_counted(pair(7, 0.25), 8, MPI_BYTE, next, 11_ak, 8, MPI_BYTE, 0, win)
    call wraith_put_counted('word', 4, MPI_CHARACTER, next, 13_ak, 4, MPI_CHARACTER, 0, win, ierror)
    CHECK(ierror == MPI_SUCCESS)
    call wraith_counter_wait(win, 0, 6_ck)
    CHECK(cells(0) == previous)
    CHECK(all(cells(1:8) == 10 * previous + [1, 2, 3, 4, 5, 6, 2, 5]))
    CHECK(all(cells(9:12) == [transfer(1.5, 0), transfer(-2.0, 0), 7, transfer(0.25, 0)]))
    CHECK(transfer(cells(13), 'four') == 'word')
  end subroutine

  subroutine bottom()
    HANDLE(MPI_Datatype) :: absolute
    integer, volatile :: value
    integer(ak) :: address
    integer :: channel
    call start_afresh()
    call MPI_Get_address(value, address, ierror)
    call MPI_Type_create_hindexed(1, [1], [address], MPI_INTEGER, absolute, ierror)
    call MPI_Type_commit(absolute, ierror)
    value = 100 + rank
    call wraith_put_counted(MPI_BOTTOM, 1, absolute, next, 0_ak, 1, MPI_INTEGER, 0, win)
    call wraith_put_init(MPI_BOTTOM, 1, absolute, 1, [next], [1_ak], 1, MPI_INTEGER, [0], win, &
                         channel)
    call wraith_channel_start(channel)
    call wraith_counter_wait(win, 0, 2_ck)
    CHECK(all(cells(0:1) == 100 + previous))
    call wraith_channel_free(channel)
    call MPI_Type_free(absolute, ierror)
  end subroutine

  subroutine accumulate_and_multicast()
    call start_afresh()
    call wraith_accumulate_counted([3, 4], 2, MPI_INTEGER, next, 0_ak, 2, MPI_INTEGER, MPI_SUM, &
                                   WRAITH_NO_COUNTER, win)
    call wraith_accumulate_counted([5, 6], 2, MPI_INTEGER, next, 0_ak, 2, MPI_INTEGER, MPI_PROD, &
                                   1, win)
    call wraith_put_multicast(rank + 1, 1, MPI_INTEGER, 2, [rank, next], [2_ak, 3_ak], 1, &
                              MPI_INTEGER, [2, 3], win)
    call wraith_counter_wait(win, 1, 1_ck)
    call wraith_counter_wait(win, 2, 1_ck)
    call wraith_counter_wait(win, 3, 1_ck)
    CHECK(all(cells(0:3) == [15, 24, rank + 1, previous + 1]))
  end subroutine

  subroutine counters()
    integer(ck) :: value
    integer :: index
    logical :: reached
    call start_afresh()
    call wraith_put_counted(rank, 0, MPI_INTEGER, next, 0_ak, 0, MPI_INTEGER, 3, win)
    call wraith_counter_waitany(win, 2, [0, 3], [1_ck, 1_ck], index)
    CHECK(index == 2)
    call wraith_counter_testany(win, 2, [3, 0], [1_ck, 1_ck], index, reached)
    CHECK(reached .and. index == 1)
    call wraith_counter_testany(win, 2, [3, 0], [2_ck**32, 1_ck], index, reached)
    CHECK(.not. reached .and. index == MPI_UNDEFINED)
    call wraith_counter_test(win, 3, 1_ck, reached)
    CHECK(reached)
    value = -1
    call wraith_counter_read(win, counter=3, value=value)
    CHECK(value == 1)
    call wraith_counter_reset(win, 3)
    call wraith_counter_test(win, 3, 1_ck, reached)
    CHECK(.not. reached)
  end subroutine

  ! The buffers are not volatile: the interface alone must keep an optimiser from dropping stores.
  subroutine channels()
    integer, asynchronous :: scalar, matrix(3, 2)
    integer :: both(2), round
    call start_afresh()
    call wraith_put_init(matrix(1:2, 2:2), 2, MPI_INTEGER, 1, [next], [0_ak], 2, MPI_INTEGER, [0], &
                         win, both(1))
    call wraith_accumulate_init(scalar, 1, MPI_INTEGER, next, 2_ak, 1, MPI_INTEGER, MPI_SUM, 0, &
                                win, both(2))
    do round = 1, 3
      scalar = round
      matrix(:, 2) = [rank, round, -1]
      call wraith_channel_startall(2, both)
    end do
    call wraith_counter_wait(win, 0, 6_ck)
    CHECK(all(cells(0:2) == [previous, 3, 6]))
    call wraith_channel_free(both(1))
    call wraith_channel_free(both(2), ierror)
    CHECK(ierror == MPI_SUCCESS .and. all(both == WRAITH_CHANNEL_NULL))
  end subroutine

  subroutine refused_sections()
    integer, asynchronous :: matrix(3, 2)
    integer :: channel
    call wraith_put_init(matrix(1, :), 2, MPI_INTEGER, 1, [next], [0_ak], 2, MPI_INTEGER, [0], &
                         win, channel, ierror)
    CHECK(is_class(ierror, MPI_ERR_BUFFER) .and. channel == WRAITH_CHANNEL_NULL)
    call wraith_accumulate_init(matrix(1:2, :), 4, MPI_INTEGER, next, 0_ak, 4, MPI_INTEGER, &
                                MPI_SUM, 0, win, channel, ierror)
    CHECK(is_class(ierror, MPI_ERR_BUFFER))
  end subroutine

  subroutine collectives()
    integer :: i
    call start_afresh()
    call wraith_allreduce_counted([rank, 1], 2, MPI_INTEGER, MPI_SUM, 0_ak, 0, win)
    call wraith_alltoall_counted([(10 * rank + i, i = 0, ranks - 1)], 1, MPI_INTEGER, 2_ak, 0, win)
    call wraith_counter_wait(win, 0, 2_ck)
    CHECK(all(cells(0:1) == [ranks * (ranks - 1) / 2, ranks]))
    CHECK(all(cells(2:ranks + 1) == [(10 * i + rank, i = 0, ranks - 1)]))
  end subroutine

  subroutine errors()
    call wraith_put_counted(rank, 1, MPI_INTEGER, ranks, 0_ak, 1, MPI_INTEGER, 0, win, ierror)
    CHECK(is_class(ierror, MPI_ERR_RANK))
    call wraith_put_counted(rank, 1, MPI_INTEGER, next, 2_ak**32, 1, MPI_INTEGER, 0, win, ierror)
    CHECK(is_class(ierror, MPI_ERR_RMA_RANGE))
    call wraith_win_set_counters(win, WRAITH_MAX_COUNTERS + 1, ierror)
    CHECK(is_class(ierror, MPI_ERR_ARG))
  end subroutine
end program
