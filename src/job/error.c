#include "job/error.h"

#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "util/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char cause[384];

void error_describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
}

bool error_handler_is_fatal(MPI_Errhandler handler)
{
#ifdef MPI_ERRORS_ABORT
    if (handler == MPI_ERRORS_ABORT)
        return true;
#endif
    return handler == MPI_ERRORS_ARE_FATAL;
}

static _Thread_local struct {
    bool is_on;
    int error;
} catching;

void error_begin_catching(void)
{
    catching.is_on = true;
    catching.error = MPI_SUCCESS;
}

int error_end_catching(int error)
{
    catching.is_on = false;
    return error ? error : catching.error;
}

bool error_is_caught(int error)
{
    catching.error = error;
    return catching.is_on;
}

int error_share(MPI_Comm comm, int culprit, int its_error, int our_error)
{
    char text[sizeof cause];
    memcpy(text, cause, sizeof text);
    WAIT_FOR_CALL(WAIT_FOR_WINDOW, PMPI_Ibcast, text, sizeof text, MPI_BYTE, culprit, comm);
    return our_error ? our_error
                     : FAIL(its_error, "rank %d of the communicator failed: %s", culprit, text);
}

/* An error class cannot hold the size or the remedy, and is no fault of the program's. One that
 * searches for the largest window that it can have need not hear of each try. */
static bool is_worth_telling(int error)
{
    enum { SHORTAGES_TOLD = 4 };
    static atomic_int shortages;
    return error == MPI_ERR_NO_MEM && shortages < SHORTAGES_TOLD && ++shortages;
}

/* The extensions can fail while Wraith is disabled. */
static int own_rank(void)
{
    int rank = 0;
    if (job.active)
        return job.processes[job.self].rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

void error_tolerate(const char *format, ...)
{
    if (!settings.verbose)
        return;
    char text[sizeof cause];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (job_is_ghost(job.self))
        log_message("a ghost accepts an erroneous call: %s.", text);
    else
        log_message("rank %d accepts an erroneous call: %s.", own_rank(), text);
}

static void explain(MPI_Errhandler handler, int error, const char *function)
{
    bool fatal = error_handler_is_fatal(handler);
    if (fatal || settings.verbose || is_worth_telling(error)) {
        char class[MPI_MAX_ERROR_STRING];
        PMPI_Error_string(error, class, &(int){0});
        /* MPICH's text for that class speaks of MPI_Alloc_mem. */
        log_message("%s on rank %d: %s (%s).", function, own_rank(), cause,
                    error == MPI_ERR_NO_MEM ? "MPI_ERR_NO_MEM" : class);
    }
    *cause = '\0';
    /* Called by hand, MPICH's fatal handler ends this host and leaves the others waiting. */
    if (fatal)
        log_abort(error);
    if (handler != MPI_ERRHANDLER_NULL)
        PMPI_Errhandler_free(&handler);
}

int error_raise_on_comm(MPI_Comm comm, int error, const char *function)
{
    if (error) {
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
        PMPI_Comm_get_errhandler(comm, &handler);
        explain(handler, error, function);
        PMPI_Comm_call_errhandler(comm, error);
    }
    return error;
}

int error_raise_on_window(MPI_Win window, int error, const char *function)
{
    if (error) {
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
        PMPI_Win_get_errhandler(window, &handler);
        explain(handler, error, function);
        PMPI_Win_call_errhandler(window, error);
    }
    return error;
}
