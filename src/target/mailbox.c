#include "target/mailbox.h"

#include "memory/mappings.h"

static bool is_there(int64_t position, const struct layout *layout, struct action action,
                     bool is_dynamic)
{
    if (is_dynamic)
        return region_is_safe(position, layout, action_intent(action));
    return mappings_allow(position + layout->low, position + layout->high,
                          action_intent(action) == INTENT_WRITE);
}

static bool serve_slot(struct mail_ring *ring, struct latch *stripes)
{
    uint64_t number = ring->claimed;
    if (number >= ring->posted ||
        !atomic_compare_exchange_strong(&ring->claimed, &number, number + 1))
        return false;
    struct ring_slot *slot = &ring->slots[number % RING_SLOTS];
    struct region region = {.stripes = stripes, .base = slot->position};
    struct held_stripe held = {0};
    struct layout flat;
    layout_set_flat(&flat, slot->bytes);
    bool can_apply = is_there(slot->position, &flat, slot->action, slot->is_dynamic);
    if (can_apply)
        apply_flat(slot->action, &region, 0, slot->bytes, slot->data, ring_slot_result(slot),
                   &held);
    apply_release_stripe(&held);
    atomic_store_explicit(&slot->state, can_apply ? MAIL_APPLIED : MAIL_DECLINED,
                          memory_order_release);
    return true;
}

static void apply_mail(struct mailbox *own, struct latch *stripes)
{
    struct region region = {.stripes = stripes, .base = own->position};
    if (own->is_flat) {
        struct held_stripe held = {0};
        apply_flat(own->action, &region, 0, own->bytes, own->data, mailbox_result(own), &held);
        apply_release_stripe(&held);
        return;
    }
    struct layout layout = own->layout;
    layout.list = own->list;
    apply_packed(own->action, &region, &layout, own->skip, own->bytes, own->data,
                 mailbox_result(own));
}

bool mailbox_serve(struct mailbox *own, struct latch *stripes)
{
    int slots = 0;
    while (slots < RING_SLOTS && serve_slot(&own->ring, stripes))
        slots++;
    unsigned char posted = MAIL_POSTED;
    if (atomic_load_explicit(&own->state, memory_order_relaxed) != MAIL_POSTED ||
        !atomic_compare_exchange_strong(&own->state, &posted, MAIL_TAKEN))
        return slots > 0;
    struct layout flat;
    layout_set_flat(&flat, own->bytes);
    bool can_apply =
        is_there(own->position, own->is_flat ? &flat : &own->layout, own->action, own->is_dynamic);
    if (can_apply)
        apply_mail(own, stripes);
    atomic_store_explicit(&own->state, can_apply ? MAIL_APPLIED : MAIL_DECLINED,
                          memory_order_release);
    return true;
}
