/* Whether origins queue for this ghost, which it tells those that ask. */
#ifndef GHOST_LOAD_H
#define GHOST_LOAD_H

#include "ghost/task.h"

void pressure_note_arrival(const struct task *task);

/* After a pass that did nothing. */
void pressure_note_idleness(void);

#endif
