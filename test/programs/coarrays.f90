! Coarrays through OpenCoarrays, which keeps allocatable components in a dynamic window.
program coarrays
    use iso_fortran_env
    implicit none
    type :: parcel
        integer, allocatable :: values(:)
    end type
    type(parcel), save :: box[*]
    type(lock_type), save :: door[*]
    type(event_type), save :: bell[*]
    integer(atomic_int_kind), save :: counter[*] = 0
    integer, save :: guarded[*] = 0
    real, allocatable :: grid(:, :)[:]
    integer :: me, images, next, previous, i, total, fetched(3)

    me = this_image()
    images = num_images()
    next = mod(me, images) + 1
    previous = mod(me + images - 2, images) + 1

    allocate (grid(8, 8)[*], source=0.0)
    allocate (box%values(10 * me), source=me)
    sync all
    grid(3, :)[next] = real(me)
    fetched = box[next]%values(1:3)
    box[next]%values(10) = -me
    call atomic_add(counter[1], me)
    lock (door[1])
    guarded[1] = guarded[1] + 1
    unlock (door[1])
    event post(bell[next])
    event wait(bell)
    sync all

    if (any(grid(3, :) /= previous) .or. sum(grid) /= 8 * previous) error stop 'wrong row'
    if (any(fetched /= next)) error stop 'wrong component read'
    if (box%values(10) /= -previous) error stop 'wrong component written'
    if (guarded[1] /= images) error stop 'wrong count under the lock'
    call atomic_ref(total, counter[1])
    if (total /= sum([(i, i=1, images)])) error stop 'wrong atomic sum'
    sync all
    if (me == 1) print '(a, i0)', 'images ', images
end program
