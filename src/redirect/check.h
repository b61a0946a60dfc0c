/* The checks that turn an operation into a transfer. They return MPI error classes, and their
 * callers hold the global lock. */
#ifndef REDIRECT_CHECK_H
#define REDIRECT_CHECK_H

#include "redirect/operation.h"
#include "redirect/transfer.h"

/* Fills a cleared transfer with all that does not depend on the target. */
int check_standard_operands(const struct operation *operation, struct transfer *transfer);

/* The same for the extensions, whose buffers must be in host memory and of the target's type. */
int check_operands(const struct operation *operation, struct transfer *transfer);

/* Moves the target's layout to its place in the window of the transfer's rank. */
int check_place(const struct window *window, MPI_Aint displacement, struct transfer *transfer);

int check_counter(const struct window *window, int counter);

static inline int check_counter_or_none(const struct window *window, int counter)
{
    return counter == NO_COUNTER ? MPI_SUCCESS : check_counter(window, counter);
}

#endif
