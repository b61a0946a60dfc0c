/* A ghost can write to every rank of its node, so it believes nothing in a message.
 *
 * No origin sends one that fails here, unless the program has overwritten Wraith's memory. A sound
 * one may still name bytes outside its window, which the ghost then refuses as usual. */
#ifndef GHOST_VALIDATE_H
#define GHOST_VALIDATE_H

#include "coll/round.h"
#include "wire/protocol.h"

/* Returns NULL, or what is wrong with the `size` bytes that `origin` sent. */
const char *validate_message(struct message *message, int size, int origin);

/* The same in two steps for an offer, of which only the second looks at its window. */
const char *validate_offer(const struct message *message, int size, int origin);
const char *validate_contents(struct message *message);

/* The same for the coll_msg that a message brings, once it has come. */
const char *validate_coll_msg(const struct coll_msg *msg, const struct header *header);

#endif
