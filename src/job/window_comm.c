#include "job/window_comm.h"

#include "job/native.h"

#include <pthread.h>
#include <stdint.h>

static int key = MPI_KEYVAL_INVALID;

static void make_key(void)
{
    PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &key, NULL);
}

void window_comm_release(MPI_Comm comm, MPI_Win win)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!native.windows_need_their_comm || win == MPI_WIN_NULL) {
        PMPI_Comm_free(&comm);
        return;
    }
    pthread_once(&once, make_key);
    PMPI_Win_set_attr(win, key, (void *)(intptr_t)comm);
}

void window_comm_free_window(MPI_Win *win)
{
    void *kept;
    int found = 0;
    if (native.windows_need_their_comm)
        PMPI_Win_get_attr(*win, key, &kept, &found);
    PMPI_Win_free(win);
    if (found)
        PMPI_Comm_free(&(MPI_Comm){(MPI_Comm)(intptr_t)kept});
}
