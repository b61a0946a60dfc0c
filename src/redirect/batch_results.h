/* What an origin must remember of a batch to make sense of its answer. Callers hold the guard. */
#ifndef REDIRECT_BATCH_RESULTS_H
#define REDIRECT_BATCH_RESULTS_H

#include "redirect/grequest.h"
#include "win/window.h"
#include "wire/protocol.h"

struct manifest {
    int count;
    int ranks[MOST_RECORDS];
    int fetch_count;
    struct fetch {
        char *result;
        struct completion *completion; /* or NULL */
        int record, bytes;
    } fetches[MOST_RECORDS];
    char answer[MESSAGE_SIZE + MOST_RECORDS];
};

struct manifest *manifest_new(void);

/* Hands out the `length` bytes of the answer, and frees the manifest. The records fetch `fetched`
 * bytes in all. */
void manifest_deliver(struct manifest *manifest, struct window *window, int64_t fetched,
                      int64_t length);

#endif
