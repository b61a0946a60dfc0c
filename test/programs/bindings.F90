! One program for the three Fortran bindings: define MPIF_H, USE_MPI or USE_MPI_F08. Its C half,
! bindings.c, keeps the tally. With PLUGIN there is no main program, and loader.c calls in.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define NUMBER(handle) handle%MPI_VAL
#define ADDRESS type(c_ptr)
#else
#define HANDLE(kind) integer
#define NUMBER(handle) handle
#define ADDRESS integer(MPI_ADDRESS_KIND)
#endif
#define CHECK(condition) call check_at(merge(1, 0, condition), __LINE__)

! Open MPI gives Fortran's delete callbacks a meaningless handle, with or without Wraith.
#ifdef OPEN_MPI
#define CHECK_REMOVED_FROM(condition) continue
#else
#define CHECK_REMOVED_FROM(condition) CHECK(condition)
#endif

module cases
    use iso_c_binding
#if defined USE_MPI_F08
    use mpi_f08
#elif defined USE_MPI
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    private
    public :: start, run

    integer, parameter :: aint = MPI_ADDRESS_KIND, words = 16
    integer(aint), parameter :: bytes = 4 * words, state = 2_aint**40 + 5
    integer :: rank, ranks, next, previous, error
    integer :: copies = 0, removals = 0, failures = 0

    interface
        subroutine check_at(condition, line) bind(c)
            integer, value :: condition, line
        end subroutine
        subroutine count_calls(target, calls) bind(c)
            integer, value :: target, calls
        end subroutine
        subroutine count_world_window() bind(c)
        end subroutine
        subroutine c_begin() bind(c)
        end subroutine
        subroutine c_end() bind(c)
        end subroutine
        subroutine c_check_world(comm, ranks) bind(c)
            integer, value :: comm, ranks
        end subroutine
        integer function c_world() bind(c)
        end function
        integer function c_universe() bind(c)
        end function
        integer function c_allocate_window() bind(c)
        end function
        integer function c_start_get(value, win) bind(c)
            integer, asynchronous :: value
            integer, value :: win
        end function
        subroutine c_wait(request) bind(c)
            integer, value :: request
        end subroutine
        subroutine c_check_attribute(key, expected) bind(c)
            import :: c_intptr_t
            integer, value :: key
            integer(c_intptr_t), value :: expected
        end subroutine
        subroutine c_duplicate_world() bind(c)
        end subroutine
    end interface

contains

    subroutine world()
        integer :: total, length, members, key, keys(3)
        integer(aint) :: value
        logical :: found
        character(MPI_MAX_OBJECT_NAME) :: name
        HANDLE(MPI_Comm) :: copy
        HANDLE(MPI_Group) :: group

        call c_check_world(NUMBER(MPI_COMM_WORLD), ranks)
        CHECK(c_world() == NUMBER(MPI_COMM_WORLD))
        call MPI_Allreduce(rank + 1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
        CHECK(total == ranks * (ranks + 1) / 2)
        call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
        CHECK(total == ranks * ranks * (ranks + 1) / 2)
        call MPI_Sendrecv(rank, 1, MPI_INTEGER, next, 0, total, 1, MPI_INTEGER, previous, 0, &
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        CHECK(total == previous)
        call MPI_Comm_group(MPI_COMM_WORLD, group, error)
        call MPI_Group_size(group, members, error)
        call MPI_Group_free(group, error)
        CHECK(members == ranks)
        call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, error)
        CHECK(name == 'MPI_COMM_WORLD')

        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, value, found, error)
        CHECK(merge(value, 0_aint, found) == c_universe())
        keys = [MPI_IO, MPI_WTIME_IS_GLOBAL, MPI_TAG_UB]
        do key = 1, size(keys)
            call MPI_Comm_get_attr(MPI_COMM_WORLD, keys(key), value, found, error)
            CHECK(found)
        end do
        CHECK(value >= 32767 .and. value <= huge(0))
        call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
        call c_check_world(NUMBER(copy), ranks)
        call MPI_Comm_get_attr(copy, MPI_TAG_UB, value, found, error)
        CHECK(found .and. value >= 32767 .and. value <= huge(0))
        call MPI_Comm_free(copy, error)
    end subroutine

    integer(aint) function attribute(win, key)
        HANDLE(MPI_Win) :: win
        integer :: key
        logical :: found
        call MPI_Win_get_attr(win, key, attribute, found, error)
        CHECK(found)
    end function

    ! Every call and every kind of epoch, on the words that start at `at` in the next rank.
    subroutine exercise(win, flavour, mine, at, unit)
        HANDLE(MPI_Win) :: win
        integer :: flavour, unit, members
        integer, volatile :: mine(:), got(5)
        integer, save :: zero = 0, one = 1, seven = 7
        integer(aint) :: at, step
        HANDLE(MPI_Request) :: requests(4)
        HANDLE(MPI_Group) :: everyone

        call count_world_window()
        CHECK(attribute(win, MPI_WIN_CREATE_FLAVOR) == flavour)
        CHECK(attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED)
        CHECK(attribute(win, MPI_WIN_DISP_UNIT) == unit)
        if (flavour == MPI_WIN_FLAVOR_DYNAMIC) then
            CHECK(attribute(win, MPI_WIN_SIZE) == 0)
            CHECK(attribute(win, MPI_WIN_BASE) == 0)
        else
            CHECK(attribute(win, MPI_WIN_SIZE) == bytes)
            CHECK(attribute(win, MPI_WIN_BASE) == loc(mine))
        end if
        call MPI_Win_get_group(win, everyone, error)
        call MPI_Group_size(everyone, members, error)
        CHECK(members == ranks)

        step = 4 / unit
        mine = 0
        call MPI_Win_fence(0, win, error)
        call MPI_Put(seven, 1, MPI_INTEGER, next, at, 1, MPI_INTEGER, win, error)
        call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, error)
        CHECK(mine(1) == 7)

        call MPI_Win_post(everyone, 0, win, error)
        call MPI_Win_start(everyone, 0, win, error)
        call MPI_Accumulate(one, 1, MPI_INTEGER, next, at, 1, MPI_INTEGER, MPI_SUM, win, error)
        call MPI_Win_complete(win, error)
        call MPI_Win_wait(win, error)
        call MPI_Group_free(everyone, error)
        CHECK(mine(1) == 8)
        call MPI_Barrier(MPI_COMM_WORLD, error)

        call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win, error)
        call MPI_Get(got(1), 1, MPI_INTEGER, next, at, 1, MPI_INTEGER, win, error)
        call MPI_Win_flush(next, win, error)
        call MPI_Fetch_and_op(one, got(2), MPI_INTEGER, next, at, MPI_SUM, win, error)
        call MPI_Get_accumulate(one, 1, MPI_INTEGER, got(3), 1, MPI_INTEGER, next, at, 1, &
                                MPI_INTEGER, MPI_SUM, win, error)
        call MPI_Compare_and_swap(seven, zero, got(4), MPI_INTEGER, next, at + step, win, error)
        call MPI_Win_unlock(next, win, error)
        CHECK(all(got(:4) == [8, 8, 9, 0]))
        call MPI_Barrier(MPI_COMM_WORLD, error)

        call MPI_Win_lock_all(0, win, error)
        call MPI_Rget(got(1), 1, MPI_INTEGER, next, at, 1, MPI_INTEGER, win, requests(1), error)
        call MPI_Rget_accumulate(one, 1, MPI_INTEGER, got(2), 1, MPI_INTEGER, next, at + step, 1, &
                                 MPI_INTEGER, MPI_SUM, win, requests(2), error)
        call MPI_Rput(one, 1, MPI_INTEGER, next, at + 2 * step, 1, MPI_INTEGER, win, requests(3), &
                      error)
        call MPI_Raccumulate(seven, 1, MPI_INTEGER, next, at + 3 * step, 1, MPI_INTEGER, MPI_MAX, &
                             win, requests(4), error)
        call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
        CHECK(all(NUMBER(requests) == NUMBER(MPI_REQUEST_NULL)))
        CHECK(all(got(:2) == [10, 7]))
        call MPI_Win_unlock_all(win, error)
        call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, error)
        CHECK(all(mine(:5) == [10, 8, 1, 7, 0]))
        call count_calls(next, 10)
        call MPI_Win_free(win, error)
        CHECK(NUMBER(win) == NUMBER(MPI_WIN_NULL))
    end subroutine

    subroutine windows()
        HANDLE(MPI_Win) :: win
        ADDRESS :: base
        integer, pointer :: mine(:)
        integer, target :: local(words)
        integer(aint) :: here, there

        call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, error)
        call c_f_pointer(transfer(base, c_null_ptr), mine, [words])
        call exercise(win, MPI_WIN_FLAVOR_ALLOCATE, mine, 0_aint, 4)

        call MPI_Win_create(local, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
        call exercise(win, MPI_WIN_FLAVOR_CREATE, local, 0_aint, 4)

        call MPI_Alloc_mem(bytes, MPI_INFO_NULL, base, error)
        call c_f_pointer(transfer(base, c_null_ptr), mine, [words])
        call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
        call MPI_Win_attach(win, mine(1), bytes, error)
        call MPI_Get_address(mine(1), here, error)
        call MPI_Sendrecv(here, 1, MPI_AINT, previous, 0, there, 1, MPI_AINT, next, 0, &
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        call exercise(win, MPI_WIN_FLAVOR_DYNAMIC, mine, there, 1)
        call MPI_Free_mem(mine, error)
    end subroutine

    ! Needs a world on one node.
    subroutine shared()
        HANDLE(MPI_Win) :: win
        ADDRESS :: base, theirs
        integer, pointer :: mine(:)
        integer(aint) :: length
        integer :: unit

        call MPI_Win_allocate_shared(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, error)
        call MPI_Win_shared_query(win, next, length, unit, theirs, error)
        CHECK(length == bytes .and. unit == 4)
        CHECK(transfer(theirs, length) - transfer(base, length) == (next - rank) * bytes)
        call c_f_pointer(transfer(base, c_null_ptr), mine, [words])
        call exercise(win, MPI_WIN_FLAVOR_SHARED, mine, 0_aint, 4)
    end subroutine

    ! A window from C, and requests that start in one language and end in the other.
    subroutine handles_cross_languages()
        HANDLE(MPI_Win) :: win
        HANDLE(MPI_Request) :: request
        integer, volatile :: got
        logical :: done

        NUMBER(win) = c_allocate_window()
        CHECK(attribute(win, MPI_WIN_SIZE) == 4)
        call MPI_Win_lock_all(0, win, error)
        call MPI_Rget(got, 1, MPI_INTEGER, next, 0_aint, 1, MPI_INTEGER, win, request, error)
        call count_calls(next, 1)
        call c_wait(NUMBER(request))
        CHECK(got == 100 + next)

        got = 0
        done = .false.
        NUMBER(request) = c_start_get(got, NUMBER(win))
        do while (.not. done)
            call MPI_Test(request, done, MPI_STATUS_IGNORE, error)
        end do
        CHECK(got == 100 + next)
        call MPI_Win_unlock_all(win, error)
        call MPI_Win_free(win, error)
    end subroutine

    subroutine copy_attribute(comm, key, extra, old, new, keep, status)
        HANDLE(MPI_Comm) :: comm
        integer :: key, status
        integer(aint) :: extra, old, new
        logical :: keep
        CHECK(NUMBER(comm) == NUMBER(MPI_COMM_WORLD) .and. extra == state)
        copies = copies + 1
        new = old + 1
        keep = .true.
        status = MPI_SUCCESS
    end subroutine

    subroutine remove_attribute(comm, key, value, extra, status)
        HANDLE(MPI_Comm) :: comm
        integer :: key, status
        integer(aint) :: value, extra
        CHECK_REMOVED_FROM((NUMBER(comm) == NUMBER(MPI_COMM_WORLD)) .eqv. value == 41)
        CHECK(extra == state)
        removals = removals + 1
        status = MPI_SUCCESS
    end subroutine

    subroutine attributes()
        HANDLE(MPI_Comm) :: copy
        integer :: key
        integer(aint) :: value
        integer(aint), volatile :: passing_state
        logical :: found

        passing_state = state
        call MPI_Comm_create_keyval(copy_attribute, remove_attribute, key, passing_state, error)
        passing_state = 0
        call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 41_aint, error)
        call c_check_attribute(key, 41_aint)
        call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
        call MPI_Comm_get_attr(copy, key, value, found, error)
        CHECK(found .and. value == 42)
        call MPI_Comm_free(copy, error)
        call c_duplicate_world()
        call MPI_Comm_delete_attr(MPI_COMM_WORLD, key, error)
        call MPI_Comm_get_attr(MPI_COMM_WORLD, key, value, found, error)
        CHECK(.not. found .and. copies == 2 .and. removals == 3)
        call MPI_Comm_free_keyval(key, error)

        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, state, error)
        call MPI_Comm_set_attr(MPI_COMM_WORLD, key, state, error)
        call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
        call MPI_Comm_get_attr(copy, key, value, found, error)
        CHECK(found .and. value == state)
        call MPI_Comm_free(copy, error)
        call MPI_Comm_delete_attr(MPI_COMM_WORLD, key, error)
        call MPI_Comm_free_keyval(key, error)
#ifndef USE_MPI_F08
        call attributes_of_mpi_1()
#endif
    end subroutine

#ifndef USE_MPI_F08
    subroutine remove_integer(comm, key, value, extra, status)
        integer :: comm, key, value, extra, status
        CHECK_REMOVED_FROM(comm == MPI_COMM_WORLD)
        CHECK(value == 41 .and. extra == -5)
        removals = removals + 1
        status = MPI_SUCCESS
    end subroutine

    subroutine attributes_of_mpi_1()
        integer :: key, value
        logical :: found

        call MPI_Attr_get(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, value, found, error)
        CHECK(merge(value, 0, found) == c_universe())
        call MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, value, found, error)
        CHECK(found .and. value >= 32767)
        removals = 0
        call MPI_Keyval_create(MPI_NULL_COPY_FN, remove_integer, key, -5, error)
        call MPI_Attr_put(MPI_COMM_WORLD, key, 41, error)
        call MPI_Attr_get(MPI_COMM_WORLD, key, value, found, error)
        CHECK(found .and. value == 41)
        call MPI_Attr_delete(MPI_COMM_WORLD, key, error)
        CHECK(removals == 1)
        call MPI_Keyval_free(key, error)
    end subroutine
#endif

    subroutine count_failure(code, expected)
        integer :: code, expected, class, status
        call MPI_Error_class(code, class, status)
        CHECK(class == expected)
        failures = failures + 1
    end subroutine

    subroutine on_world_error(comm, code)
        HANDLE(MPI_Comm) :: comm
        integer :: code
        CHECK(NUMBER(comm) == NUMBER(MPI_COMM_WORLD))
        call count_failure(code, MPI_ERR_RANK)
    end subroutine

    subroutine on_window_error(win, code)
        HANDLE(MPI_Win) :: win
        integer :: code
        CHECK(attribute(win, MPI_WIN_SIZE) == 4)
        call count_failure(code, MPI_ERR_RMA_RANGE)
    end subroutine

    subroutine error_handlers()
        HANDLE(MPI_Errhandler) :: handler
        HANDLE(MPI_Win) :: win
        integer :: status

        call MPI_Comm_create_errhandler(on_world_error, handler, error)
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, error)
        call MPI_Errhandler_free(handler, error)
        ! In the MPI library's world, this rank would be a ghost's.
        call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, status)
        CHECK(failures == 1) ! the status is the MPI library's, and MPICH 5 clears it
        call MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_RANK, error)
        CHECK(failures == 2)
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, error)

        NUMBER(win) = c_allocate_window()
        call MPI_Win_create_errhandler(on_window_error, handler, error)
        call MPI_Win_set_errhandler(win, handler, error)
        call MPI_Errhandler_free(handler, error)
        call MPI_Win_lock_all(0, win, error)
        call MPI_Put(rank, 1, MPI_INTEGER, next, 1_aint, 1, MPI_INTEGER, win, status)
        CHECK(status /= MPI_SUCCESS .and. failures == 3)
        call MPI_Win_unlock_all(win, error)
        call MPI_Win_free(win, error)
    end subroutine

    subroutine start() bind(c, name='fortran_start')
#ifdef USE_MPI_F08
        integer :: provided
        call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
#else
        call MPI_Init(error)
#endif
    end subroutine

    ! Runs the cases that the environment names, and ends MPI.
    subroutine run() bind(c, name='fortran_run')
        character(200) :: names

        call c_begin()
        call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
        call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
        next = mod(rank + 1, ranks)
        previous = mod(rank + ranks - 1, ranks)
        call get_environment_variable('TEST_CASES', names)
        if (index(names, 'world') > 0) call world()
        if (index(names, 'windows') > 0) call windows()
        if (index(names, 'shared') > 0) call shared()
        if (index(names, 'handles_cross_languages') > 0) call handles_cross_languages()
        if (index(names, 'attributes') > 0) call attributes()
        if (index(names, 'error_handlers') > 0) call error_handlers()
        call c_end()
        call MPI_Finalize(error)
    end subroutine
end module

#ifndef PLUGIN
program bindings
    use cases
    call start()
    call run()
end program
#endif
