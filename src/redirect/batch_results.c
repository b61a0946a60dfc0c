#include "redirect/batch_results.h"

#include "util/log.h"

struct batch_results *batch_results_renew(struct batch_results *batch_results)
{
    if (!batch_results)
        batch_results = resize_or_die(NULL, 1, sizeof *batch_results);
    batch_results->count = batch_results->fetch_count = 0;
    return batch_results;
}

void batch_results_deliver(struct batch_results *batch_results, struct window *window,
                           int64_t fetched, int64_t length)
{
    const char *data = batch_results->answer, *refused = data + fetched;
    bool any_refused = length > fetched;
    for (int i = 0; any_refused && i < batch_results->count; i++)
        if (refused[i])
            window_note_refusal(window, batch_results->ranks[i]);
    for (int i = 0; i < batch_results->fetch_count; i++) {
        const struct fetch *fetch = &batch_results->fetches[i];
        if (!any_refused || !refused[fetch->record])
            memcpy(fetch->result, data, fetch->bytes);
        data += fetch->bytes;
        if (fetch->grequest)
            grequest_reduce(fetch->grequest);
    }
}
