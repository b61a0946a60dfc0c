/* One origin's operations on one target, which the target or its ghost serves.
 *
 * Each must be applied once, and in order. The origin trusts its target or not, and loses patience,
 * at any time. The target may leave for good whenever it holds no claim, and comes back only to
 * drain the recalled offers once the origin is done. */

#include "settings.pml"

#define MOST 4
#define RECALL 255
#define NOBODY 255

hidden byte requests;

/* Faults. */
hidden byte claim_is_two_steps, recalled_do_not_wait, offers_pass_the_ghost, nothing_is_parked;
hidden byte offers_during_recall, never_recalls;

/* A request and its number as an offer, or RECALL and the end of the numbers. */
chan to_target = [MOST] of { byte, byte };
chan to_ghost = [MOST + 1] of { byte, byte };

/* Answers come in any order, so they are sets of requests. */
byte from_target, from_ghost, recall_answer = NOBODY;

byte claims, applied, arrivals;
bool origin_is_done;

inline apply(request)
{
    REQUIRE(exclusion, request >= applied);
    REQUIRE(order, request == applied);
    applied++
}

/* C src/ghost/rank_server.c step
 * `was_recalled = offer_precedes(number, due)` `number != due` `!claim(server, task)`
 * `if (was_recalled) recycle(server, task); else serve(server, task)`
 *
 * C src/ghost/rank_server.c claim
 * `return presence_claim(` `if (!lock_server_try(task)) return false` `is_ours = presence_claim(`
 * `if (!is_ours) lock_server_undo_try(task)`
 *
 * C src/target/presence.h presence_claim
 * `atomic_compare_exchange_strong(&presence->claims[origin], &number, number + 1)`
 *
 * An offer that waits for its payload or its lock is one that the target is slow to take.
 *
 * C src/ghost/rank_server.c rank_server_stop
 * `offers += server->presence->claims[origin]` `WAIT_UNTIL(server->arrivals == offers` */
proctype target()
{
    byte request, number;
    bool is_ours;
    do
    :: atomic { to_target ? request, number; arrivals++ };
        if
        :: claim_is_two_steps ->
            is_ours = claims == number;
            claims = (is_ours -> number + 1 : claims)
        :: else -> d_step { is_ours = claims == number; claims = claims + is_ours }
        fi;
        if
        :: is_ours -> d_step { apply(request) }; from_target = from_target | BIT(request)
        :: else
        fi;
        d_step { request = 0; number = 0; is_ours = false }
    :: break
    od;
    origin_is_done;
    do
    :: arrivals == claims -> break
    :: atomic { to_target ? request, number; assert(number < claims); arrivals++ }
    od;
    assert(empty(to_target))
}

/* C src/target/presence.h presence_recall
 * `atomic_exchange(&presence->claims[origin], end)` */
proctype ghost()
{
    byte request, number;
end:
    do
    :: to_ghost ? request, number;
        d_step {
            if
            :: request == RECALL -> recall_answer = claims; claims = number
            :: else -> apply(request); from_ghost = from_ghost | BIT(request)
            fi;
            request = 0;
            number = 0
        }
    od
}

#define IS_OFFERED(request) (offered & BIT(request))
#define IS_CLAIMED(request) (IS_OFFERED(request) && numbers[request] < unclaimed)
#define ANSWER_OF(request)                                                                         \
    d_step {                                                                                       \
        (from_target | from_ghost) & BIT(request);                                                 \
        settled = (from_target & BIT(request) && numbers[request] >= settled                       \
                   -> numbers[request] + 1 : settled);                                             \
        offered = offered & ~BIT(request); at_ghost = at_ghost & ~BIT(request);                    \
        from_target = from_target & ~BIT(request); from_ghost = from_ghost & ~BIT(request)         \
    }

/* A parked request is one that the origin cannot yet send either way.
 *
 * C src/redirect/dispatch.c choose
 * `would_overtake = keeps_order(request) && (prospect->at_ghost || node->at_ghost)`
 * `prospect->recall == RECALL_NONE && !would_overtake` `return AGENT_TARGET`
 * `prospect->first != NULL` `follows_offers ? AGENT_NONE : AGENT_GHOST`
 *
 * C src/redirect/dispatch.c dispatch_find_overdue
 * `prospect->recall == RECALL_NONE && prospect->settled != prospect->next_offer`
 *
 * C src/redirect/dispatch.c dispatch_note_answer
 * `settle(prospect, header->number + 1)` `prospect->recall = RECALL_ANSWERED`
 * `settle(prospect, header->recall.end)`
 *
 * C src/redirect/dispatch.c hand_on_recalled
 * `offer_precedes(prospect->first->message.header.number, prospect->unclaimed)) return end`
 * `assign(dispatch, request, AGENT_GHOST` `prospect->recall = RECALL_NONE` */
proctype origin()
{
    byte sent, offered, at_ghost, numbers[MOST], next_offer, settled, unclaimed, recall_end, i;
    bool is_asked, is_answered;
    do
    :: atomic {
            sent < requests && (!at_ghost || offers_pass_the_ghost) &&
                (!is_asked && !is_answered || offers_during_recall);
            numbers[sent] = next_offer;
            to_target ! sent, next_offer;
            offered = offered | BIT(sent);
            next_offer++;
            sent++
        }
    :: atomic {
            sent < requests && (!offered || nothing_is_parked);
            to_ghost ! sent, 0;
            at_ghost = at_ghost | BIT(sent);
            sent++
        }
    :: atomic {
            offered && !is_asked && !is_answered && settled != next_offer && !never_recalls;
            to_ghost ! RECALL, next_offer;
            recall_end = next_offer;
            is_asked = true
        }
    :: d_step {
            recall_answer != NOBODY;
            unclaimed = recall_answer;
            recall_answer = NOBODY;
            settled = (recall_end > settled -> recall_end : settled);
            is_asked = false;
            is_answered = true
        }
    :: atomic {
            is_answered && (recalled_do_not_wait ||
                            !(IS_CLAIMED(0) || IS_CLAIMED(1) || IS_CLAIMED(2) || IS_CLAIMED(3)));
            for (i : 0 .. MOST - 1) {
                if
                :: IS_OFFERED(i) && !IS_CLAIMED(i) ->
                    to_ghost ! i, 0;
                    offered = offered & ~BIT(i);
                    at_ghost = at_ghost | BIT(i)
                :: else
                fi
            };
            is_answered = false
        }
    :: ANSWER_OF(0)
    :: ANSWER_OF(1)
    :: ANSWER_OF(2)
    :: ANSWER_OF(3)
    :: sent == requests && !offered && !at_ghost && !is_asked && !is_answered -> break
    od;
    assert(applied == requests);
    origin_is_done = true
}

init {
    atomic {
        READ(requests);
        READ(claim_is_two_steps); READ(recalled_do_not_wait); READ(offers_pass_the_ghost);
        READ(nothing_is_parked); READ(offers_during_recall); READ(never_recalls);
        assert(requests <= MOST);
        run target();
        run ghost();
        run origin()
    }
}
