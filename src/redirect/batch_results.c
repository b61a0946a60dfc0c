#include "redirect/batch_results.h"

#include "util/log.h"

#include <stdlib.h>

struct manifest *manifest_new(void)
{
    struct manifest *manifest = resize_or_die(NULL, 1, sizeof *manifest);
    manifest->count = manifest->fetch_count = 0;
    return manifest;
}

void manifest_deliver(struct manifest *manifest, struct window *window, int64_t fetched,
                      int64_t length)
{
    const char *data = manifest->answer, *refused = data + fetched;
    bool any_refused = length > fetched;
    for (int i = 0; any_refused && i < manifest->count; i++)
        if (refused[i])
            window_note_refusal(window, manifest->ranks[i]);
    for (int i = 0; i < manifest->fetch_count; i++) {
        const struct fetch *fetch = &manifest->fetches[i];
        if (!any_refused || !refused[fetch->record])
            memcpy(fetch->result, data, fetch->bytes);
        data += fetch->bytes;
        if (fetch->completion)
            completion_reduce(fetch->completion);
    }
    free(manifest);
}
