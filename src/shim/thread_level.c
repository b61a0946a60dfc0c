#include "shim/thread_level.h"

#include "job/native.h"
#include "job/settings.h"
#include "memory/device.h"
#include "shim/unwrapped.h"
#include "thread/native_lock.h"

#include <stdlib.h>

static bool is_raised;
static int shown_level;

/* MPI_Init then starts at that level. */
static bool environment_sets_level(void)
{
    return getenv("MPIR_CVAR_DEFAULT_THREAD_LEVEL") || getenv("MPIR_PARAM_DEFAULT_THREAD_LEVEL") ||
           getenv("MPICH_DEFAULT_THREAD_LEVEL");
}

int thread_level_init(int *argc, char ***argv, const int *required, int *provided)
{
    int wanted = required ? *required : MPI_THREAD_SINGLE, granted;
    bool is_on = settings.progress_thread && !settings.disable;
    if (is_on)
        native_lock_start();
    if (!is_on || !native.needs_serialized_level ||
        (wanted != MPI_THREAD_SINGLE && wanted != MPI_THREAD_FUNNELED) ||
        (required ? !provided : environment_sets_level()))
        return required ? PMPI_Init_thread(argc, argv, wanted, provided) : PMPI_Init(argc, argv);

    int error = PMPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &granted);
    if (error)
        return error;
    /* Any other level is the MPI library's own choice, as with its progress thread. */
    is_raised = granted == MPI_THREAD_SERIALIZED;
    shown_level = is_raised ? wanted : granted;
    if (required)
        *provided = shown_level;
    return MPI_SUCCESS;
}

int MPI_Query_thread(int *provided)
{
    int error = PMPI_Query_thread(provided);
    if (!error && is_raised)
        *provided = shown_level;
    return error;
}

enum thread_state thread_level_verdict(void)
{
    int level;
    PMPI_Query_thread(&level);
    if (!settings.progress_thread)
        return THREAD_DECLINED;
    if (level < MPI_THREAD_SERIALIZED && native.needs_serialized_level)
        return THREAD_LEVEL_TOO_LOW;
    /* A GPU's context belongs to a thread, and the MPI library counts on finding it. */
    if (device_is_possible && !settings.progress_thread_is_set)
        return THREAD_BESIDE_DEVICE;
    return unwrapped_is_imported() ? THREAD_UNWRAPPED_CALL : THREAD_ON;
}
