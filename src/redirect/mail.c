#include "redirect/mail.h"

/* Of a copy through the mailbox. */
enum { BYTES_PER_NANOSECOND = 3 };

#define LONGEST_PATIENCE (200 * MICROSECOND)

/* Waking the rank's progress thread takes about a third of this, from the rank too. */
#define WORTH_A_WAKE_UP (60 * MICROSECOND)

/* For the next slot of the ring. */
#define PATIENCE_FOR_SLOT (10 * MICROSECOND)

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

/* A contiguous transfer on its way through the ring. Its slots are counted from its first. */
struct passage {
    struct mail_ring *ring;
    const struct region *region;
    const struct transfer *transfer;
    int64_t step;   /* the bytes of a slot */
    uint64_t first; /* the ring's number for it */
    int64_t posted, collected;
    int64_t end; /* of the slots, which is nearer once some have been taken back */
};

static struct ring_slot *slot_of(const struct passage *passage, int64_t index)
{
    return &passage->ring->slots[(passage->first + index) % RING_SLOTS];
}

static void post_slot(struct passage *passage)
{
    const struct transfer *transfer = passage->transfer;
    int64_t skip = passage->posted * passage->step;
    struct ring_slot *slot = slot_of(passage, passage->posted++);
    atomic_store_explicit(&slot->state, MAIL_POSTED, memory_order_relaxed);
    slot->is_dynamic = passage->region->control->dynamic;
    slot->action = transfer->action;
    slot->position = passage->region->base + transfer->target.offset + skip;
    slot->bytes = smaller(passage->step, transfer->bytes - skip);
    if (transfer->action.op != OP_NO_OP)
        memcpy(slot->data, transfer_origin(transfer) + skip, slot->bytes);
    atomic_store_explicit(&passage->ring->posted, passage->first + passage->posted,
                          memory_order_release);
}

/* For a slot that the rank is done with. The kernel has the last word on one that it has declined.
 */
static int collect_slot(struct passage *passage, bool was_applied)
{
    const struct transfer *transfer = passage->transfer;
    int64_t skip = passage->collected * passage->step;
    struct ring_slot *slot = slot_of(passage, passage->collected++);
    struct held_stripe held = {0};
    int error = was_applied
                    ? MPI_SUCCESS
                    : apply_flat(slot->action, passage->region, transfer->target.offset + skip,
                                 slot->bytes, slot->data, ring_slot_result(slot), &held);
    if (!error && slot->action.fetches)
        memcpy(transfer_result(transfer) + skip, ring_slot_result(slot), slot->bytes);
    return error;
}

static void take_back(struct passage *passage)
{
    uint64_t claimed = atomic_exchange(&passage->ring->claimed, passage->first + passage->posted);
    passage->end = passage->posted = (int64_t)(claimed - passage->first);
}

/* Returns the bytes that it has done. */
static int64_t pass_through_ring(struct errand *errand, const struct region *region,
                                 const struct transfer *transfer, int *error)
{
    struct action action = transfer->action;
    struct mail_ring *ring = &errand->box->ring;
    bool is_halved =
        transfer->bytes < RING_SLOTS * RING_SLOT_SIZE || (action.fetches && action.op != OP_NO_OP);
    int64_t unit = 16 * (action.atomic ? element_kinds[action.element].size : 1);
    int64_t step = (RING_SLOT_SIZE >> is_halved) / unit * unit;
    struct passage passage = {.ring = ring,
                              .region = region,
                              .transfer = transfer,
                              .step = step,
                              .first = ring->posted,
                              .end = (transfer->bytes + step - 1) / step};
    struct wait wait = {0};
    bool has_gone = false;
    for (unsigned looks = 0; passage.collected < passage.end;) {
        if (passage.posted < smaller(passage.end, passage.collected + RING_SLOTS)) {
            post_slot(&passage);
            continue;
        }
        unsigned char state = atomic_load_explicit(&slot_of(&passage, passage.collected)->state,
                                                   memory_order_acquire);
        if (state != MAIL_POSTED) {
            int failure = collect_slot(&passage, state == MAIL_APPLIED);
            *error = *error ? *error : failure;
            looks = 0;
            continue;
        }
        if (looks == LOOKS_PER_CHORE - 1)
            errand->deadline = clock_now() + PATIENCE_FOR_SLOT;
        if (linger(errand, &looks))
            continue;
        if (has_gone)
            wait_back_off(&wait);
        else
            take_back(&passage);
        has_gone = true;
    }
    return smaller(passage.end * step, transfer->bytes);
}

int64_t mail_stream(struct presence *theirs, const struct region *region,
                    const struct transfer *transfer, const struct neighbour *ours, int *error)
{
    int64_t now = clock_now();
    struct errand errand = {&theirs->mailbox, ours, now + PATIENCE_FOR_SLOT, NULL};
    if (!presence_is_waiting(theirs, now) || !hold(&errand))
        return 0;
    int64_t done = pass_through_ring(&errand, region, transfer, error);
    atomic_store_explicit(&errand.box->is_held, false, memory_order_release);
    if (done < transfer->bytes)
        atomic_store_explicit(&theirs->last_poll, 0, memory_order_relaxed);
    return done;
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
    if (wakes)
        theirs->misses++;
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
