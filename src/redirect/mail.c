#include "redirect/mail.h"

/* Of a copy through the mailbox. */
enum { BYTES_PER_NANOSECOND = 3 };

#define LONGEST_PATIENCE (200 * MICROSECOND)

/* Waking the rank's progress thread takes about a third of this, from the rank too. */
#define WORTH_A_WAKE_UP (60 * MICROSECOND)

enum { LOOKS_PER_CHORE = 16 };

struct errand {
    struct mailbox *box;
    const struct neighbour *ours;
    int64_t deadline;
    struct presence *to_wake; /* or NULL */
};

/* Returns false once patience has run out. The two ranks may be waiting for each other. */
static bool linger(const struct errand *errand, unsigned *looks)
{
    if (++*looks % LOOKS_PER_CHORE != 0) {
        wait_spin();
        return true;
    }
    int64_t now = clock_now();
    if (errand->ours->presence) {
        presence_note_poll(errand->ours->presence, now);
        mailbox_serve(&errand->ours->presence->mailbox, errand->ours->region.stripes);
    }
    return now < errand->deadline;
}

static bool hold(const struct errand *errand)
{
    for (unsigned looks = 0; errand->box->is_held || atomic_exchange(&errand->box->is_held, true);)
        if (!linger(errand, &looks))
            return false;
    return true;
}

/* Returns whether the rank has applied it. If not, it never will. */
static bool post(const struct errand *errand)
{
    struct mailbox *box = errand->box;
    struct wait wait = {0};
    unsigned looks = 0;
    atomic_store_explicit(&box->state, MAIL_POSTED, memory_order_release);
    if (errand->to_wake)
        presence_wake_thread(errand->to_wake);
    for (unsigned char state;;) {
        state = atomic_load_explicit(&box->state, memory_order_acquire);
        if (state > MAIL_TAKEN)
            return state == MAIL_APPLIED;
        if (linger(errand, &looks))
            continue;
        if (state == MAIL_POSTED && atomic_compare_exchange_strong(&box->state, &state, MAIL_NONE))
            return false;
        wait_back_off(&wait);
    }
}

/* A list stays in the mailbox for the next operation with the same datatype. */
static void write_list(struct mailbox *box, const struct layout *layout)
{
    int64_t serial = layout_serial(layout);
    if (serial && box->list_serial == serial && box->list_origin == job.self)
        return;
    memcpy(box->list, layout->list, layout->blocks * sizeof *layout->list);
    box->list_serial = serial;
    box->list_origin = job.self;
}

/* Describes just the pieces that come next, at their addresses. */
static void write_pieces(struct mailbox *box, struct cursor *target, int64_t unit)
{
    int count = MAIL_BLOCKS;
    box->bytes = cursor_collect(target, box->list, &count, box->bytes, unit);
    layout_set_list(&box->layout, box->list, count, box->bytes);
    box->position = box->skip = box->list_serial = 0;
}

/* Returns whether `target` has passed the part that it describes. */
static bool describe(struct mailbox *box, const struct region *region,
                     const struct transfer *transfer, struct cursor *target, int64_t done)
{
    const struct layout *layout = &transfer->target;
    struct action action = transfer->action;
    int64_t unit = action.atomic ? element_kinds[action.element].size : 1;
    box->action = action;
    box->is_dynamic = region->control->dynamic;
    box->is_flat = layout_is_flat(layout) && action.element != ELEMENT_SHORT_INT;
    box->position = region->base + (box->is_flat ? layout->offset + done : 0);
    box->bytes = transfer->bytes - done;
    if (box->bytes > MAIL_SIZE / 2)
        box->bytes = MAIL_SIZE / 2 / (16 * unit) * (16 * unit);
    if (box->is_flat)
        return false;
    if (layout_is_nested(layout) || layout->blocks > MAIL_BLOCKS) {
        write_pieces(box, target, unit);
        return true;
    }
    box->layout = *layout;
    box->skip = done;
    if (layout->blocks)
        write_list(box, layout);
    return false;
}

int64_t mail_transfer(struct presence *theirs, const struct region *region,
                      const struct transfer *transfer, struct cursors *cursors,
                      const struct neighbour *ours)
{
    struct action action = transfer->action;
    int64_t calls = action.op > OP_REPLACE ? 2 : 1, now = clock_now(), done = 0;
    int64_t pieces = smaller(layout_count_blocks(&transfer->target), transfer->bytes);
    int64_t by_kernel = calls * (REGION_CALL_TIME + smaller(pieces, INT32_MAX) * REGION_PIECE_TIME);
    bool wakes = !presence_is_waiting(theirs, now);
    if (by_kernel < transfer->bytes / BYTES_PER_NANOSECOND ||
        (wakes && (by_kernel < WORTH_A_WAKE_UP + transfer->bytes || !theirs->has_thread)))
        return 0;
    int64_t patience = smaller(2 * by_kernel, LONGEST_PATIENCE);
    struct errand errand = {&theirs->mailbox, ours, now + patience, wakes ? theirs : NULL};
    struct mailbox *box = errand.box;
    if (!hold(&errand))
        return 0;
    struct cursors next = *cursors;
    bool target_follows = true;
    while (done < transfer->bytes) {
        target_follows = describe(box, region, transfer, &next.target, done);
        cursor_pack(box->data, &next.origin, action_supply(action, box->bytes));
        if (!post(&errand))
            break;
        if (action.fetches)
            cursor_unpack(&next.result, mailbox_result(box), box->bytes);
        done += box->bytes;
        if (done == transfer->bytes)
            break;
        *cursors = next;
        errand.deadline = clock_now() + patience;
    }
    bool has_gone = atomic_load_explicit(&box->state, memory_order_relaxed) == MAIL_NONE;
    atomic_store_explicit(&box->is_held, false, memory_order_release);
    if (done < transfer->bytes && !target_follows)
        cursor_seek(&cursors->target, done);
    /* Until it is back, nobody else need wait for it. */
    if (done < transfer->bytes && has_gone)
        atomic_store_explicit(&theirs->last_poll, 0, memory_order_relaxed);
    return done;
}
