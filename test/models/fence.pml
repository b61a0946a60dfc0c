/* The barriers of a window of two ranks. In a fence, a batch may stand in for a rank's message.
 * Neither rank leaves a barrier before the other has come to it, and both find the same value. A
 * fence whose value is 1 is followed by a barrier of another kind. */

#include "settings.pml"

#define MOST_ROUNDS 5
#define OTHER (1 - me)

hidden byte rounds;

/* Faults. */
hidden byte count_is_not_seen_last, early_value_is_dropped, any_barrier_counts;

chan to[2] = [3] of { bit };  /* the MPI library delivers them in order, at any time */
byte fences[2], arrived[2];
bit given[2 * MOST_ROUNDS];

/* C src/win/sync_msg.c receive
 * `if (is_first && window->has_early_value)` `PMPI_Irecv(` `WAIT_UNTIL(has_come(`
 * `if (!may_be_carried || window->control->fences == window->carried_fences) return value`
 * `window->carried_fences++` `window->has_early_value = !sync_msg_cancel(&msg.request)` */
proctype rank(byte me)
{
    byte round, carried_fences;
    bit value, theirs, early_value;
    bool is_fence = true, has_early_value, has_received, may_be_carried;
    for (round : 0 .. rounds - 1) {
        atomic {
            if :: value = 0 :: value = 1 fi;
            given[2 * round + me] = value;
            arrived[me]++
        };
        /* The batch has been applied once its answer is here. */
        if
        :: is_fence && !value -> fences[OTHER]++
        :: to[OTHER] ! value
        fi;
        may_be_carried = is_fence || any_barrier_counts;
        if
        :: has_early_value -> has_early_value = false; theirs = early_value
        :: else ->
            if
            :: may_be_carried && fences[me] != carried_fences -> has_received = false
            :: to[me] ? theirs -> has_received = true
            fi;
            if
            :: may_be_carried && fences[me] != carried_fences &&
                   !(has_received && count_is_not_seen_last) ->
                carried_fences++;
                if
                :: !has_received && nempty(to[me]) -> to[me] ? theirs; has_received = true
                :: skip
                fi;
                has_early_value = has_received && !early_value_is_dropped;
                early_value = theirs;
                theirs = 0
            :: else
            fi
        fi;
        d_step { REQUIRE(order, arrived[OTHER] > round && theirs == given[2 * round + OTHER]) };
        is_fence = !is_fence || !(value || theirs)
    }
}

init {
    atomic {
        READ(rounds);
        READ(count_is_not_seen_last); READ(early_value_is_dropped); READ(any_barrier_counts);
        assert(rounds <= MOST_ROUNDS);
        run rank(0);
        run rank(1)
    }
}
