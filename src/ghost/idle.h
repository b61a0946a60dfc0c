/* Decides when a ghost polls and when it sleeps. */
#ifndef GHOST_IDLE_H
#define GHOST_IDLE_H

#include <stdbool.h>
#include <stdint.h>

/* Returns how long a ghost is sure to poll after its last work. */
int64_t rest_promised_linger(bool has_own_core);

void rest_start(int64_t promised_linger);

/* After a pass that did something. `arrived` tells whether a new message was among it. */
void rest_note_work(bool arrived);

/* After a pass that did nothing: may sleep. The flags tell whether data is on its way in or out,
 * and whether a parcel is due, for which nobody would ring twice. */
void rest_if_due(bool receiving, bool answering, bool relaying);

#endif
