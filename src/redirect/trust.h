/* Guesses whether a target will serve the next request itself. A right guess saves waking its
 * ghost, and a wrong one costs about twice that. */
#ifndef REDIRECT_TRUST_H
#define REDIRECT_TRUST_H

#include "util/base.h"

/* Start it zeroed. */
struct trust {
    uint8_t signs;  /* answers in a row in which the ghost found the target waiting */
    uint8_t doubt;  /* the logarithm of how many it takes */
    uint8_t served; /* offers since the last recall */
};

enum { TRUST_MOST_DOUBT = 6, TRUST_PAID_OFF = 4 };

static inline bool trust_holds(const struct trust *trust)
{
    return trust->signs >> trust->doubt > 0;
}

static inline void trust_note_news(struct trust *trust, bool target_waits)
{
    trust->signs = target_waits ? trust->signs + !trust_holds(trust) : 0;
}

static inline void trust_note_served(struct trust *trust)
{
    trust->served += trust->served < UINT8_MAX;
}

/* A target that has served for long has more likely lost its core for a moment than left. The wait
 * for it is a small part of what it has saved. */
static inline int64_t trust_extra_patience(const struct trust *trust)
{
    return trust->served * MICROSECOND;
}

static inline void trust_note_recall(struct trust *trust)
{
    if (trust->served < TRUST_PAID_OFF)
        trust->doubt += trust->doubt < TRUST_MOST_DOUBT;
    else
        trust->doubt /= 2;
    trust->signs = trust->served = 0;
}

#endif
