/* Launchers, batch systems and pkill send signals to every process, for the program to write a
 * checkpoint or stop in good order. It needs its ghosts for that. */
#ifndef GHOST_SIGNALS_H
#define GHOST_SIGNALS_H

/* From now on such a signal runs none of the program's handlers in this ghost, and leaves it alive.
 * If it ends the ranks, the ghost follows them. */
void signals_leave_to_ranks(void);

#endif
