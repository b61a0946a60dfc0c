/* Decides who serves each request: its target if that seems to be waiting in MPI, and otherwise the
 * ghost. A request that goes to the target is an offer, which the origin recalls through the ghost
 * if no answer comes soon.
 *
 * Operations on one target are never with both at once, which keeps their order. One that must
 * change sides is parked until then. test/models/offers.pml is the model. */
#ifndef REDIRECT_DISPATCH_H
#define REDIRECT_DISPATCH_H

#include "redirect/offer.h"
#include "redirect/trust.h"

enum recall_stage {
    RECALL_NONE,
    RECALL_ASKED,
    RECALL_ANSWERED, /* and what came back waits for the answers to what did not */
};

/* What an origin knows of one target. */
struct prospect {
    struct request *first, *last; /* its offers that have not been answered or handed on */
    struct prospect *next_open;
    int64_t since;       /* its last sign of life, or when it was asked for one */
    uint32_t next_offer; /* the number */
    uint32_t unclaimed;  /* the ghost's answer to the last recall */
    uint32_t settled;    /* no offer before this can be recalled */
    int16_t at_ghost;    /* operations on it alone */
    uint8_t recall;
    bool is_open;
    bool seems_in_mpi; /* by the last news, which may not be enough for trust */
    struct trust trust;

    /* For the MPI library's RMA. */
    struct trust native_trust;
    bool has_lease, is_connected, is_being_woken, is_being_asked;
    uint8_t uses; /* for which it has been trusted, without a lease, since the last question */
};

struct dispatch {
    struct prospect *prospects; /* by process */
    struct dispatch_node {
        int16_t offers, parked;
        int16_t at_ghost; /* operations on several of its ranks */
        bool is_blocked;  /* within one release */
    } * nodes;
    struct prospect *open;  /* those with offers or a recall */
    struct request *parked; /* oldest first */
    atomic_int held;        /* offers and parked requests; readable without the global lock */
    int offered_locks;
    bool has_changed;   /* since the last release */
    int64_t ghost_time; /* that a recall has lately taken */
    struct offers offers;
};

/* For one that is zeroed. */
void dispatch_start(struct dispatch *dispatch);
void dispatch_stop(struct dispatch *dispatch);

/* Gives a new request its agent, or parks it and leaves it without. */
void dispatch_admit(struct dispatch *dispatch, struct request *request);

/* Once it has been posted, so that the clock is read while it travels. */
void dispatch_note_offer(struct dispatch *dispatch, const struct request *offer);

/* Returns whether a request that is about to go to the ghost should ask after its target. */
bool dispatch_wants_news(const struct dispatch *dispatch, const struct request *request);

/* These are for the legs that have ended. The answer had not come at `last_look`. */
void dispatch_note_news(struct dispatch *dispatch, const struct request *request);
void dispatch_note_answer(struct dispatch *dispatch, struct request *request, int64_t last_look);

static inline bool dispatch_expects_target(const struct dispatch *dispatch, int process)
{
    return trust_holds(&dispatch->prospects[process].trust);
}

/* Returns whether only the operations that are with the ghost keep the next from being offered. */
bool dispatch_would_offer_instead(const struct dispatch *dispatch, const struct window *window,
                                  int rank);

/* Returns whether no request that an operation on that process could overtake is under way. */
bool dispatch_is_idle(const struct dispatch *dispatch, int process);

/* How long to wait for a target before asking its ghost, and how much longer for data. */
int64_t dispatch_patience(const struct dispatch *dispatch);
int64_t dispatch_copy_time(int64_t bytes);

/* Returns an offer whose target has kept it for too long, or NULL. */
const struct request *dispatch_find_overdue(const struct dispatch *dispatch, int64_t now);

/* Makes a new request to that target's ghost a recall. */
void dispatch_load_recall(struct dispatch *dispatch, struct request *recall, int64_t now);

/* Returns the recalled and parked requests that have now got an agent, in the order to post them.
 */
struct request *dispatch_release(struct dispatch *dispatch, struct staging *staging);

#endif
