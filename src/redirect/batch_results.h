/* What an origin must remember of a batch to make sense of its answer.  */
#ifndef REDIRECT_BATCH_RESULTS_H
#define REDIRECT_BATCH_RESULTS_H

#include "redirect/grequest.h"
#include "win/window.h"
#include "wire/protocol.h"

struct batch_results {
    int count;
    int ranks[MOST_RECORDS];
    int fetch_count;
    struct fetch {
        char *result;
        struct grequest *grequest; /* or NULL */
        int record, bytes;
    } fetches[MOST_RECORDS];
    char answer[MESSAGE_SIZE + MOST_RECORDS];
};

/* Empties them or, given NULL, allocates them. */
struct batch_results *batch_results_renew(struct batch_results *batch_results);

/* Hands out the `length` bytes of the answer. The records fetch `fetched`
 * bytes in all. */
void batch_results_deliver(struct batch_results *batch_results, struct window *window,
                           int64_t fetched, int64_t length);

#endif
