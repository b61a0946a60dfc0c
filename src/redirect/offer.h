/* The buffers of offers. No send can be withdrawn, and a recalled one may lie unread for as long as
 * its target computes. So an offer leaves from buffers of its own, which can outlast its request.
 */
#ifndef REDIRECT_OFFER_H
#define REDIRECT_OFFER_H

#include "redirect/slot.h"
#include "wire/staging.h"

/* Start it zeroed. */
struct offers {
    struct offer *abandoned; /* recalled, and still being sent */
    int abandoned_payloads;
};

void offer_post(struct staging *staging, struct request *request, struct send_times *times);

/* For one that its target will never serve. The request is left with no leg and no agent. */
void offer_withdraw(struct offers *offers, struct staging *staging, struct request *request);

/* Frees the abandoned ones that have left. Returns whether all have. */
bool offer_reap(struct offers *offers, struct staging *staging);

#endif
