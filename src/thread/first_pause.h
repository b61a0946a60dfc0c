/* The first time that a rank returns to its program with a veto standing. Other ranks may count on
 * its progress thread until then. Callers hold the native lock, and not the global one. */
#ifndef THREAD_FIRST_PAUSE_H
#define THREAD_FIRST_PAUSE_H

#include <stdbool.h>

/* Has `prepare` called before that return. It may wait. */
void first_pause_watch(void (*prepare)(void));

/* Before a return to the program that may leave a veto standing. */
void first_pause_check(void);

bool first_pause_has_come(void);

#endif
