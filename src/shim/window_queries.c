/* Entry points that describe a window. */
#include "shim/passthrough.h"
#include "shim/rank.h"

static bool is_mapped(const struct window *window, int rank)
{
    return rank == window->rank || (window_is_near(window, rank) &&
                                    target_table_read(&window->target_table, rank, COLUMN_MAPPED));
}

/* Returns our own rank if no part that we can load from has any memory. */
static int first_with_memory(const struct window *window)
{
    const struct rank_map *rank_map = window->rank_map;
    for (int i = 0; i < rank_map->near_count; i++) {
        int rank = rank_map->near_ranks[i];
        if (target_table_read(&window->target_table, rank, COLUMN_SIZE) > 0 &&
            is_mapped(window, rank))
            return rank;
    }
    return window->rank;
}

/* As in MPI-4.1, any window but a dynamic one may be asked, and shows what is mapped here. */
static int query_part(struct window *window, int rank, MPI_Aint *size, MPI_Aint *unit,
                      void *baseptr)
{
    if (window->flavour == MPI_WIN_FLAVOR_DYNAMIC)
        return FAIL(MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory of its own");
    if (!size || !unit || !baseptr)
        return FAIL(MPI_ERR_ARG, "a pointer to a result is NULL");
    window->queried = true;
    if (rank == MPI_PROC_NULL)
        rank = first_with_memory(window);
    int error = window_check_rank(window, rank);
    if (error)
        return error;
    error = is_mapped(window, rank) ? window_open(window, rank) : MPI_SUCCESS;
    *size = is_mapped(window, rank) && !error
                ? target_table_read(&window->target_table, rank, COLUMN_SIZE)
                : 0;
    *unit = target_table_read(&window->target_table, rank, COLUMN_UNIT);
    /* Our arena may have been mapped anew since, but the program knows its part by one address. */
    *(void **)baseptr = !*size ? NULL
                        : rank == window->rank
                            ? window->base
                            : (void *)window_neighbour(window, rank)->region.base;
    return error;
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_shared_query(win, rank, size, disp_unit, baseptr);
    MPI_Aint unit = 0;
    int error = LOCKED(query_part(window, rank, size, disp_unit ? &unit : NULL, baseptr));
    if (!error && disp_unit)
        *disp_unit = unit == (int)unit ? (int)unit : MPI_UNDEFINED;
    return WINDOW_RAISE(window, error);
}

#if MPI_VERSION >= 4
int MPI_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
                           void *baseptr)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_shared_query_c(win, rank, size, disp_unit, baseptr);
    return WINDOW_RAISE(window, LOCKED(query_part(window, rank, size, disp_unit, baseptr)));
}
#endif

int MPI_Win_get_group(MPI_Win win, MPI_Group *group)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window || !group)
        return PMPI_Win_get_group(win, group);
    return PMPI_Group_excl(window->rank_map->group, 0, &(int){0}, group);
}

int MPI_Win_get_attr(MPI_Win win, int win_keyval, void *attribute_val, int *flag)
{
    ENTER_MPI;
    int error = PMPI_Win_get_attr(win, win_keyval, attribute_val, flag);
    if (error)
        return error;
    struct window *window = window_find(win);
    struct realigned_win *realigned = window ? NULL : passthrough_realigned(win);
    void **value = attribute_val;
    if (!window && !realigned)
        return MPI_SUCCESS;
    if (win_keyval == MPI_WIN_BASE)
        *value = window ? window->base : realigned->base;
    else if (win_keyval == MPI_WIN_SIZE)
        *value = window ? &window->bytes : &realigned->size;
    else if (win_keyval == MPI_WIN_DISP_UNIT)
        *value = window ? &window->unit : &realigned->unit;
    else if (win_keyval == MPI_WIN_CREATE_FLAVOR)
        *value = window ? &window->flavour : &realigned->flavour;
    else if (window && win_keyval == MPI_WIN_MODEL)
        *value = &window->model;
    return MPI_SUCCESS;
}

int MPI_Win_set_info(MPI_Win win, MPI_Info info)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    MPI_Info rest = window ? hints_for_native(info) : MPI_INFO_NULL;
    if (rest == MPI_INFO_NULL) {
        rank_before_blocking_call();
        return PMPI_Win_set_info(win, info);
    }
    global_lock();
    struct hints hints = window->hints;
    hints_update(&hints, info);
    /* Operations keep their order only within one priority. */
    if (hints.urgent != window->hints.urgent)
        origin_await_all(window);
    window->hints = hints;
    window->control->unordered = hints.unordered;
    global_unlock();
    int error = PMPI_Win_set_info(win, rest);
    PMPI_Info_free(&rest);
    return error;
}

int MPI_Win_get_info(MPI_Win win, MPI_Info *info_used)
{
    ENTER_MPI;
    int error = PMPI_Win_get_info(win, info_used);
    struct window *window = window_find(win);
    if (window && !error) {
        global_lock();
        hints_export(&window->hints, *info_used);
        global_unlock();
    }
    return error;
}
