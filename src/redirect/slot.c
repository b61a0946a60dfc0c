#include "redirect/slot.h"

/* The first are no guide, since they wait for a connection or touch its buffers. */
enum { SENDS_PER_SAMPLE = 31, MOST_VOTES = 4 };

/* Shared memory and RDMA take a fraction of this, and a socket several times as much. */
static int64_t cheap_time(int bytes)
{
    return MICROSECOND + bytes / 8;
}

void slot_post(struct request *request, const struct message *message, struct send_times *times)
{
    const struct header *header = &request->message.header;
    bool is_offer = request->agent == AGENT_TARGET;
    int to = is_offer ? header->process : request->ghost;
    MPI_Request *legs = request->legs;
    int64_t start = ++times->count % SENDS_PER_SAMPLE == 0 ? clock_now() : 0;
    PMPI_Isend(message, message_size(message), MPI_BYTE, to, is_offer ? TAG_OFFER : TAG_MESSAGE,
               job.everyone, &legs[SENDING_MESSAGE]);
    if (start) {
        bool was_cheap = clock_now() - start < cheap_time(message_size(message));
        times->votes = (int)clamp(times->votes + (was_cheap ? 1 : -1), -MOST_VOTES, MOST_VOTES);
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
