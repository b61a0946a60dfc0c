#include "target/mailbox.h"

#include "memory/mappings.h"

static bool is_there(const struct mailbox *own)
{
    struct layout flat;
    layout_set_flat(&flat, own->bytes);
    const struct layout *layout = own->is_flat ? &flat : &own->layout;
    if (own->is_dynamic)
        return region_is_safe(own->position, layout, action_intent(own->action));
    return mappings_allow(own->position + layout->low, own->position + layout->high,
                          action_intent(own->action) == INTENT_WRITE);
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
    unsigned char posted = MAIL_POSTED;
    if (atomic_load_explicit(&own->state, memory_order_relaxed) != MAIL_POSTED ||
        !atomic_compare_exchange_strong(&own->state, &posted, MAIL_TAKEN))
        return false;
    bool can_apply = is_there(own);
    if (can_apply)
        apply_mail(own, stripes);
    atomic_store_explicit(&own->state, can_apply ? MAIL_APPLIED : MAIL_DECLINED,
                          memory_order_release);
    return true;
}
