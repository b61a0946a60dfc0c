/* Carries out an operation on window memory, for an origin on the node and for a ghost alike. */
#ifndef TARGET_APPLY_H
#define TARGET_APPLY_H

#include "datatype/cursor.h"
#include "datatype/element.h"
#include "target/region.h"

/* A put is a REPLACE and a get is a NO_OP that fetches. Neither is atomic. */
struct action {
    uint8_t op;
    uint8_t element;
    bool atomic;
    bool fetches;
};

/* Returns how many bytes the origin supplies for `bytes` of the target. */
static inline int64_t action_supply(struct action action, int64_t bytes)
{
    return action.op == OP_NO_OP ? 0 : action.op == OP_SWAP_IF_EQUAL ? 2 * bytes : bytes;
}

static inline enum intent action_intent(struct action action)
{
    return action.op == OP_NO_OP ? INTENT_READ : INTENT_WRITE;
}

/* Works on the next `bytes` of each cursor that the action uses. Returns an MPI error class. The
 * caller does not hold the global lock. */
int apply(struct action action, const struct region *region, struct cursor *target,
          struct cursor *origin, struct cursor *result, int64_t bytes);

/* The same on the `bytes` of `layout` that follow `skip`, with the origin's data and the result
 * packed. */
int apply_packed(struct action action, const struct region *region, const struct layout *layout,
                 int64_t skip, int64_t bytes, const char *supplied, char *fetched);

/* A stripe that stays held from one short operation to the next. Start it zeroed, and let go of it
 * before any wait. */
struct held_stripe {
    struct latch *stripe;
    bool writing;
};

void apply_release_stripe(struct held_stripe *held);

/* The same again, and quicker, on `bytes` in one piece. */
int apply_flat(struct action action, const struct region *region, int64_t offset, int64_t bytes,
               const char *supplied, char *fetched, struct held_stripe *held);

#endif
