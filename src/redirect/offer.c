#include "redirect/offer.h"

#include "util/log.h"

#include <stdlib.h>

struct offer {
    struct offer *next;
    MPI_Request sends[2];
    char *payload; /* once abandoned, if that was still being sent */
    struct message message;
};

static char *stage(struct staging *staging, const struct request *request)
{
    return memcpy(staging_take(staging), request->payload, request->message.header.operation.bytes);
}

void offer_post(struct staging *staging, struct request *request, struct send_times *times)
{
    if (!request->offer)
        request->offer = resize_or_die(NULL, 1, sizeof *request->offer);
    if (request->payload && !request->payload_staged) {
        request->payload = stage(staging, request);
        request->payload_staged = true;
    }
    slot_post(request,
              memcpy(&request->offer->message, &request->message, message_size(&request->message)),
              times);
}

void offer_withdraw(struct offers *offers, struct staging *staging, struct request *request)
{
    struct offer *offer = request->offer;
    MPI_Request *legs = request->legs;
    PMPI_Cancel(&legs[RECEIVING_ANSWER]);
    PMPI_Wait(&legs[RECEIVING_ANSWER], MPI_STATUS_IGNORE);
    offer->sends[0] = legs[SENDING_MESSAGE];
    offer->sends[1] = legs[SENDING_PAYLOAD];
    offer->payload = legs[SENDING_PAYLOAD] == MPI_REQUEST_NULL ? NULL : request->payload;
    if (offer->payload) {
        request->payload = stage(staging, request);
        /* The ghosts' credits do not suffer for it. */
        staging->in_use--;
        offers->abandoned_payloads++;
    }
    offer->next = offers->abandoned;
    offers->abandoned = offer;
    legs[SENDING_MESSAGE] = legs[SENDING_PAYLOAD] = MPI_REQUEST_NULL;
    request->offer = NULL;
    request->agent = AGENT_NONE;
}

bool offer_reap(struct offers *offers, struct staging *staging)
{
    for (struct offer **link = &offers->abandoned; *link;) {
        struct offer *offer = *link;
        MPI_Status statuses[2];
        int has_left;
        PMPI_Testall(2, offer->sends, &has_left, statuses);
        if (!has_left) {
            link = &offer->next;
            continue;
        }
        if (offer->payload) {
            staging->in_use++;
            staging_give(staging, offer->payload);
            offers->abandoned_payloads--;
        }
        *link = offer->next;
        free(offer);
    }
    return !offers->abandoned;
}
