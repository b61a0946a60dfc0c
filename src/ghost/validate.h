/* A ghost can write to every rank of its node, so it believes nothing in a message.
 *
 * No origin sends one that fails here, unless the program has overwritten Wraith's memory. A sound
 * one may still name bytes outside its window, which the ghost then refuses as usual. */
#ifndef GHOST_VALIDATE_H
#define GHOST_VALIDATE_H

#include "coll/round.h"
#include "wire/protocol.h"

/* Returns NULL, or what is wrong with the `size` bytes that `origin` sent. */
const char *screen_message(struct message *message, int size, int origin);

/* The same for the parcel that a message brings, once it has come. */
const char *screen_parcel(const struct parcel *parcel, const struct header *header);

#endif
