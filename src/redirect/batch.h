/* Combining: short operations for one ghost are held, and share a message.  Nothing here waits. */
#ifndef REDIRECT_BATCH_H
#define REDIRECT_BATCH_H

#include "redirect/request.h"
#include "redirect/transfer.h"

enum { MOST_HELD = 32 };

/* Start it zeroed, but for `requests`. */
struct batches {
    struct request_table *requests;
    struct batch {
        const struct window *window;
        int ghost;
        int rank, counter; /* of the last record */
        struct request *request;
    } held[MOST_HELD];
    atomic_int count; /* readable without the global lock */
    unsigned streak;  /* of short operations in this burst */
    int64_t last_look;
    int prompt_bursts; /* in a row that had several operations, and then a flush at once */
    bool grown;        /* a record has been added since somebody cleared this */

    /* The last record, if its batch is still held and it is a plain write. */
    struct {
        struct request *request; /* NULL if not */
        struct record record;
        int rank;
        uint64_t serial; /* changes with every record but one that is added alike */
    } latest;
};

static inline bool batch_can_take(const struct transfer *transfer)
{
    return transfer->bytes <= LARGEST_RECORD && !transfer->other_count && !transfer->is_extra &&
           transfer_is_flat(transfer);
}

/* Notes one more short operation, and returns whether it comes in a burst. The first few of a burst
 * do not, since the program may be about to compute while they travel. */
bool batch_note_operation(struct batches *batches);

/* At the start of a flush, and when a burst ends in any other way. */
void batch_note_flush(struct batches *batches);

static inline void batch_end_burst(struct batches *batches)
{
    if (batches->streak)
        batches->prompt_bursts = 0;
    batches->streak = 0;
}

enum { PROMPT_BURSTS = 8 };

/* Returns whether even the first operations of this burst would gain nothing by leaving early. */
static inline bool batch_is_flushed_soon(const struct batches *batches)
{
    return batches->prompt_bursts == PROMPT_BURSTS;
}

/* Returns false if that needs a new batch, for which there is no credit. */
bool batch_add(struct batches *batches, struct window *window, int ghost,
               const struct transfer *transfer, struct grequest *grequest);

/* The same when none is held for the ghost, and the new one is to leave at once. */
bool batch_send_alone(struct batches *batches, struct window *window, int ghost,
                      const struct transfer *transfer, struct grequest *grequest);

/* Adds a write like the last, at `offset`. Returns false if its batch has gone or is full, or if
 * the serial has moved on. */
bool batch_add_alike(struct batches *batches, uint64_t serial, int64_t offset, const void *data);

/* Sends the one batch that another message from the window to the ghost must not overtake. */
void batch_send(struct batches *batches, const struct window *window, int ghost);

/* The same for the batches of other windows that may lie over the same memory. */
void batch_send_overlapping(struct batches *batches, const struct window *window, int ghost);

/* Returns whether a record for `rank` would join those for another. */
bool batch_is_held_for_another(struct batches *batches, const struct window *window, int ghost,
                               int rank);

/* Counts those of the window that are for one rank each. */
int batch_count_held(const struct batches *batches, const struct window *window);

/* For a window whose batches are all such. Returns false if none is held for that rank, or if it
 * cannot carry that. */
bool batch_send_ending(struct batches *batches, const struct window *window, int rank,
                       enum ending ending);

/* Sends all, and then rings their ghosts. */
void batch_send_all(struct batches *batches);

#endif
