/* One line on standard error that rewrites itself. */
#ifndef TENSOR_PROGRESS_H
#define TENSOR_PROGRESS_H

#include <stdbool.h>

/* Whether standard error reaches a terminal, be it through a launcher on this host. */
bool progress_has_terminal(void);

/* Until this is called, the others print nothing. */
void progress_enable(void);

void progress_show(double fraction, double seconds);
void progress_clear(void);

#endif
