/* Errors on their way to one of the program's error handlers. */
#ifndef JOB_ERROR_H
#define JOB_ERROR_H

#include <mpi.h>
#include <stdbool.h>

/* Records this thread's latest cause of failure, and evaluates to the error class. */
#define FAIL(class, ...) (error_describe(__VA_ARGS__), (class))
void error_describe(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* For an erroneous call that we carry out, as the MPI library would. Prints the text, which names
 * the call, under WRAITH_VERBOSE. */
void error_tolerate(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Call the handler, unless `error` is MPI_SUCCESS, and return `error`. The MPI library would print
 * only the class, so before a handler that ends the job they print the cause. The caller does not
 * hold the global lock. */
int error_raise_on_comm(MPI_Comm comm, int error, const char *function);
int error_raise_on_window(MPI_Win window, int error, const char *function);

/* Evaluates a call of the MPI library's, and gives its error, for which no handler of the program's
 * runs. MPICH 5 returns success once it has called a handler, so those leave the code here. */
#define CATCHING_ERRORS(call) (error_begin_catching(), error_end_catching(call))
void error_begin_catching(void);
int error_end_catching(int error);
bool error_is_caught(int error);

bool error_handler_is_fatal(MPI_Errhandler handler);

/* Collective, once all ranks of `comm` know that rank `culprit` has failed to make a window.
 * Returns `our_error`, or without one `its_error` with the culprit's description. */
int error_share(MPI_Comm comm, int culprit, int its_error, int our_error);

#endif
