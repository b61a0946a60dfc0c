/* Taking a lock from its own node, and through its ghost from another.
 *
 * There are two nodes. The ghosts have no timer and nobody rings twice, so a missed wake-up is a
 * deadlock. A message arrives together with its ring; sleep.pml drops that assumption. */

hidden byte first_parties, second_parties, first_locks, second_locks; /* on each node */
#define PARTY_COUNT (first_parties + second_parties)
#define LOCK_COUNT (first_locks + second_locks)
#define NODE_OF(lock) (lock >= first_locks)
#define EVERY_LOCK (BIT(LOCK_COUNT) - 1)
#define LOCKS_NEAR(party)                                                                          \
    (party < first_parties -> BIT(first_locks) - 1 : EVERY_LOCK - (BIT(first_locks) - 1))

/* A party has its number in `me` and the locks of its node in `near`. */
#define IS_NEAR(lock) (near & BIT(lock))

#include "win_lock.pml"

/* With WHOLE_CALLS, a call of the lock and a pass of the ghost are single steps. */
#ifdef WHOLE_CALLS
#define CALL(...) atomic { __VA_ARGS__ }
#else
#define CALL(...) __VA_ARGS__
#endif

hidden byte waiter_announced_late, leaver_does_not_ring;

mtype = { LOCK, TRY, UNLOCK };

/* From each party to each ghost: the command, the lock and the mode. */
chan messages[NODES * PARTIES] = [LOCKS + 1] of { mtype, byte, byte };
#define MESSAGES(node, party) messages[(node) * PARTIES + party]

bool pass_due[NODES];
byte unanswered[PARTIES], refused[PARTIES]; /* sets of locks */

/* C src/redirect/lock.c ask_ghost
 * `request_launch(`
 *
 * Possible only for a lock on the other node. A message that names several locks is one for each
 * here, which lets others come between them as they can in the ghost's loop. */
inline ask_ghost(lock, command, mode)
{
    atomic {
        !IS_NEAR(lock);
        unanswered[me] = unanswered[me] | (command != UNLOCK) << lock;
        MESSAGES(NODE_OF(lock), me) ! command, lock, mode
    }
}

/* C src/redirect/lock.c acquire_by_ghost
 * `ask_ghost(window, &one, queuing ? COMMAND_LOCK : COMMAND_TRY` `COMPLETE_ANSWERED`
 * `return queuing || one.taken`
 *
 * C src/redirect/lock.c lock_acquire
 * `acquire_by_ghost(` `win_lock_enqueue(` `WAIT_UNTIL(enter(`
 *
 * C src/redirect/lock.c enter
 * `if (win_lock_is_turn_of(` `if (win_lock_give_way(` `lock->remote_waiters > 0` `doorbell_ring(` */
inline acquire(lock, mode)
{
    if
    :: atomic { IS_NEAR(lock); win_lock_enqueue(lock, me, mode, seen) };
        do
        :: CALL(win_lock_enter(lock, me, mode, seen, true)); break
        :: win_lock_give_way(lock, me, mode, seen);
            pass_due[NODE_OF(lock)] = pass_due[NODE_OF(lock)] || remote_waiters[lock] > 0
        od
    :: ask_ghost(lock, LOCK, mode);
        unanswered[me] == 0
    fi
}

/* A try stops at the first of a node's locks that is not free. */
#define IS_CUT_SHORT(party, lock)                                                                  \
    (refused[party] & (NODE_OF(lock) -> EVERY_LOCK - (BIT(first_locks) - 1) : BIT(first_locks) - 1))

/* C src/redirect/lock.c try_to_share
 * `ask_ghost(window, group, COMMAND_TRY, MODE_SHARED)`
 * `while (group->taken < group->count && win_lock_try(`
 *
 * The caller learns the outcome from `refused`, once nothing is `unanswered`. */
inline try(lock, mode)
{
    if
    :: d_step { IS_NEAR(lock) && IS_CUT_SHORT(me, lock); refused[me] = refused[me] | BIT(lock) }
    :: CALL(
            d_step { IS_NEAR(lock) && !IS_CUT_SHORT(me, lock); granted = false };
            win_lock_try(lock, me, READER);
            d_step { refused[me] = refused[me] | !granted << lock; granted = true }
        )
    :: ask_ghost(lock, TRY, mode)
    fi
}

/* C src/redirect/lock.c release
 * `ask_ghost(window, &group, COMMAND_UNLOCK` `if (win_lock_release(` `doorbell_ring(` */
inline release(lock, mode)
{
    if
    :: CALL(
            IS_NEAR(lock);
            win_lock_release(lock, me, mode);
            d_step {
                pass_due[NODE_OF(lock)] = pass_due[NODE_OF(lock)] || seen && !leaver_does_not_ring;
                seen = 0
            }
        )
    :: ask_ghost(lock, UNLOCK, mode)
    fi
}

#define EITHER_PARTY(action) if :: action(0) :: action(1) :: action(2) :: action(3) fi
#define TAKE_MESSAGE(from) atomic { MESSAGES(node, from) ? command, lock, mode; party = from }
#define TAKE_WAITER(who)                                                                           \
    d_step { unseen & BIT(who); unseen = unseen & ~BIT(who); party = who;                          \
             lock = wanted[who]; mode = role[who] }

inline acknowledge()
{
    unanswered[party] = unanswered[party] & ~BIT(lock);
    refused[party] = refused[party] | !granted << lock
}

/* C src/ghost/lock_server.c lock_server_admit
 * `!= COMMAND_LOCK) { lock_server_answer(task); return; }` `win_lock_enqueue(` `remote_waiters++`
 *
 * C src/ghost/lock_server.c lock_server_answer
 * `COMMAND_TRY)` `&& try_one(task, task->taken)` `release_one(task, i)`
 *
 * C src/ghost/lock_server.c try_one
 * `taken = win_lock_try(`
 *
 * C src/ghost/lock_server.c lock_server_release
 * `if (win_lock_release(` `&& ghost != job.self) doorbell_ring(ghost)`
 *
 * A node has one ghost here. To it, a sibling or a rank that serves an offer is a party of its own
 * node, which tries, releases and rings. */
inline lock_server_admit()
{
    if
    :: d_step { command == TRY && IS_CUT_SHORT(party, lock); acknowledge() }
    :: command == TRY && !IS_CUT_SHORT(party, lock) ->
        win_lock_try(lock, party, mode); d_step { acknowledge() }
    :: command == UNLOCK -> win_lock_release(lock, party, mode)
    :: atomic { command == LOCK; win_lock_enqueue(lock, party, mode, ticket[party]) };
        d_step {
            remote_waiters[lock] = remote_waiters[lock] + !waiter_announced_late;
            waiters = waiters | BIT(party);
            wanted[party] = lock;
            role[party] = mode
        }
    fi
}

#define FORGET command = 0; party = 0; lock = 0; mode = 0; seen = 0; granted = false

/* C src/ghost/lock_server.c lock_server_step
 * `if (win_lock_is_turn_of(` `remote_waiters--` `stepped = true` `stepped |= win_lock_give_way(`
 *
 * The waiters are looked at in any order, not only the newest first. */
inline lock_server_step()
{
    do
    :: atomic {
            unseen == 0;
            remote_waiters[0] = (waiter_announced_late && !pass_due[node] -> waiters != 0
                                                                          : remote_waiters[0])
        };
        break
    :: EITHER_PARTY(TAKE_WAITER);
        win_lock_enter(lock, party, mode, ticket[party], false);
        if
        :: !granted && IN_THE_WAY(lock, ticket[party], mode) ->
            win_lock_give_way(lock, party, mode, ticket[party]);
            pass_due[node] = true
        :: true
        fi;
        d_step {
            if
            :: granted ->
                remote_waiters[lock] = remote_waiters[lock] - (remote_waiters[lock] > 0);
                waiters = waiters & ~BIT(party);
                wanted[party] = 0;
                role[party] = 0;
                acknowledge();
                pass_due[node] = waiters != 0
            :: else
            fi;
            FORGET
        }
    od
}

/* Giving way is a matter of time, so for that alone the ghost has its timer. */
#define IS_DUE(who) IN_THE_WAY(wanted[who], ticket[who], role[who])

/* advance() of src/ghost/server.c, which sleep.pml quotes. The ghost makes a pass for each message,
 * and one after a ring or a pass that did something. A pass with no waiter to look at is left out.
 */
proctype ghost(byte node)
{
    byte waiters, ticket[PARTIES], wanted[PARTIES], role[PARTIES];
    byte unseen, party, lock, mode, seen;
    mtype command;
    bool granted;
end:
    do
    ::  CALL(
            if
            :: EITHER_PARTY(TAKE_MESSAGE);
                lock_server_admit();
                d_step { pass_due[node] = waiters != 0; unseen = waiters; FORGET }
            :: d_step { pass_due[node]; pass_due[node] = false; unseen = waiters }
            :: d_step { IS_DUE(0) || IS_DUE(1) || IS_DUE(2) || IS_DUE(3); unseen = waiters }
            fi;
            lock_server_step()
        )
    od
}

inline start_ghosts()
{
    READ(first_parties); READ(second_parties); READ(first_locks); READ(second_locks);
    READ(waiter_announced_late); READ(leaver_does_not_ring);
    read_win_lock_faults();
    assert(PARTY_COUNT <= PARTIES && LOCK_COUNT <= LOCKS);
    if
    :: first_locks && second_parties -> run ghost(0)
    :: else
    fi;
    if
    :: second_locks && first_parties -> run ghost(1)
    :: else
    fi
}
