/* What models/turnstile.pml cannot show: the turnstile itself, with counters of their real width.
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
        struct turnstile turnstile = {.arrivals = start, .departures = start};
        enum entrant entrants[LENGTH];
        uint64_t tickets[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            entrants[i] = writers >> i & 1 ? ENTRANT_WRITER : ENTRANT_READER;
            tickets[i] = turnstile_arrive(&turnstile, entrants[i]);
        }
        for (int first = 0; first < LENGTH; first++) {
            bool shared = entrants[first] == ENTRANT_READER;
            for (int later = first + 1; later < LENGTH; later++) {
                shared &= entrants[later] == ENTRANT_READER;
                assert(turnstile_is_turn_of(&turnstile, tickets[later], entrants[later]) == shared);
            }
            assert(turnstile_is_turn_of(&turnstile, tickets[first], entrants[first]));
            turnstile_depart(&turnstile, entrants[first]);
        }
        assert(turnstile_try(&turnstile, ENTRANT_WRITER));
    }
}

/* A try that fails must leave no trace. On a read-only page a write faults. */
static void try_behind_a_writer(void)
{
    struct turnstile *turnstile =
        mmap(NULL, sizeof *turnstile, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(turnstile != MAP_FAILED);
    turnstile_arrive(turnstile, ENTRANT_WRITER);
    assert(mprotect(turnstile, sizeof *turnstile, PROT_READ) == 0);
    assert(!turnstile_try(turnstile, ENTRANT_WRITER));
    assert(!turnstile_try(turnstile, ENTRANT_READER));
}

int main(void)
{
    for (uint64_t readers = 0; readers < 4; readers++)
        for (uint64_t writers = 0; writers < 4; writers++)
            queue_from((UINT32_MAX - readers) << 32 | (UINT32_MAX - writers));
    try_behind_a_writer();
    return 0;
}
