! Heat flow round a ring of rods, one on each rank. Counted puts carry the ends, and the ghosts add
! up the heat's square.
program rod
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use mpi_f08
  use wraith
  implicit none

  integer, parameter :: points = 32, steps = 100
  integer, parameter :: from_left = 0, from_right = 1, summed = 2

  ! Cells 0 to 3 take the neighbours' ends on even and odd steps, and cell 4 takes the sum.
  double precision, pointer, volatile :: inbox(:)
  double precision :: heat(0:points + 1), wave, squares
  integer(MPI_ADDRESS_KIND) :: cell
  integer(MPI_COUNT_KIND) :: step
  integer :: rank, ranks, i
  type(c_ptr) :: base
  type(MPI_Win) :: win

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Win_allocate(5 * 8_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
  call c_f_pointer(base, inbox, [5])
  inbox(0:) => inbox
  call wraith_win_set_counters(win, 3)

  wave = 2 * acos(-1d0) / (ranks * points)
  heat(1:points) = [(cos(wave * (rank * points + i)), i = 1, points)]

  do step = 1, steps
    cell = 2 * mod(step, 2_MPI_COUNT_KIND)
    call wraith_put_counted(heat(points), 1, MPI_DOUBLE_PRECISION, modulo(rank + 1, ranks), &
                            cell + from_left, 1, MPI_DOUBLE_PRECISION, from_left, win)
    call wraith_put_counted(heat(1), 1, MPI_DOUBLE_PRECISION, modulo(rank - 1, ranks), &
                            cell + from_right, 1, MPI_DOUBLE_PRECISION, from_right, win)
    call wraith_counter_wait(win, from_left, step)
    call wraith_counter_wait(win, from_right, step)
    heat(0) = inbox(cell + from_left)
    heat(points + 1) = inbox(cell + from_right)
    heat(1:points) = (heat(0:points - 1) + heat(1:points) + heat(2:points + 1)) / 3
  end do

  squares = sum(heat(1:points)**2)
  call wraith_allreduce_counted(squares, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 4_MPI_ADDRESS_KIND, &
                                summed, win)
  call wraith_counter_wait(win, summed, 1_MPI_COUNT_KIND)
  if (rank == 0) print '(a, f14.12, a, f14.12)', 'amplitude ', &
    sqrt(2 * inbox(4) / (ranks * points)), ', in theory ', ((1 + 2 * cos(wave)) / 3)**steps

  call MPI_Win_free(win)
  call MPI_Finalize()
end program
