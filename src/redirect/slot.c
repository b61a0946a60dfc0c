#include "redirect/slot.h"

enum { TIMED_SENDS = 64 };

/* Shared memory and RDMA take a fifth of this, and a socket several times as much. */
#define CHEAP_SEND MICROSECOND

static struct {
    int count, cheap;
} timed;

bool slot_sends_are_cheap(void)
{
    /* Those that wait for a connection are only queued. */
    return 2 * timed.cheap > timed.count;
}

void slot_post(struct request *request, const struct message *message)
{
    const struct header *header = &request->message.header;
    bool is_offer = request->agent == AGENT_TARGET;
    int to = is_offer ? header->process : request->ghost;
    MPI_Request *legs = request->legs;
    int64_t start = timed.count < TIMED_SENDS ? clock_now() : 0;
    PMPI_Isend(message, message_size(message), MPI_BYTE, to, is_offer ? TAG_OFFER : TAG_MESSAGE,
               job.everyone, &legs[SENDING_MESSAGE]);
    if (start) {
        timed.count++;
        timed.cheap += clock_now() - start < CHEAP_SEND;
    }
    if (request->payload)
        PMPI_Isend(request->payload, (int)header->operation.bytes, MPI_BYTE, to,
                   header->tag + PAYLOAD_TAG, job.everyone, &legs[SENDING_PAYLOAD]);
    char *answer = request->answer ? request->answer : (char *)&request->culprit;
    int room = request->answer ? (int)request->answer_size : 1;
    if (request->batch_results) {
        answer = request->batch_results->answer;
        room = (int)header->batch.fetched + request->batch_results->count;
    }
    PMPI_Irecv(answer, room, MPI_BYTE, to, header->tag + ANSWER_TAG, job.everyone,
               &legs[RECEIVING_ANSWER]);
    if (header->asks_news)
        PMPI_Irecv(&request->news, sizeof request->news, MPI_BYTE, to, header->tag + NEWS_TAG,
                   job.everyone, &legs[RECEIVING_NEWS]);
}
