/* What models/lock.pml cannot show: the lock itself, with counters of their real width.
 */
#undef NDEBUG
#include "target/win_lock.h"

#include <assert.h>
#include <stddef.h>
#include <sys/mman.h>

/* Each may enter exactly when those before it that it conflicts with have left. */
static void queue_from(uint64_t start)
{
    enum { LENGTH = 6 };
    for (unsigned writers = 0; writers < 1U << LENGTH; writers++) {
        struct win_lock win_lock = {.arrivals = start, .departures = start};
        enum lock_mode entrants[LENGTH];
        uint64_t tickets[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            entrants[i] = writers >> i & 1 ? MODE_EXCLUSIVE : MODE_SHARED;
            tickets[i] = win_lock_enqueue(&win_lock, entrants[i]);
        }
        for (int first = 0; first < LENGTH; first++) {
            bool shared = entrants[first] == MODE_SHARED;
            for (int later = first + 1; later < LENGTH; later++) {
                shared &= entrants[later] == MODE_SHARED;
                assert(win_lock_is_turn_of(&win_lock, tickets[later], entrants[later]) == shared);
            }
            assert(win_lock_is_turn_of(&win_lock, tickets[first], entrants[first]));
            win_lock_release(&win_lock, entrants[first]);
        }
        assert(win_lock_try(&win_lock, MODE_EXCLUSIVE));
    }
}

/* A try that fails must leave no trace. On a read-only page a write faults. */
static void try_behind_a_writer(void)
{
    struct win_lock *win_lock =
        mmap(NULL, sizeof *win_lock, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(win_lock != MAP_FAILED);
    win_lock_enqueue(win_lock, MODE_EXCLUSIVE);
    assert(mprotect(win_lock, sizeof *win_lock, PROT_READ) == 0);
    assert(!win_lock_try(win_lock, MODE_EXCLUSIVE));
    assert(!win_lock_try(win_lock, MODE_SHARED));
}

int main(void)
{
    for (uint64_t readers = 0; readers < 4; readers++)
        for (uint64_t writers = 0; writers < 4; writers++)
            queue_from((UINT32_MAX - readers) << 32 | (UINT32_MAX - writers));
    try_behind_a_writer();
    return 0;
}
