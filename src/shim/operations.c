/* Entry points of the one-sided operations. */
#include "redirect/issue.h"
#include "shim/passthrough.h"
#include "shim/rank.h"
#include "thread/tracking.h"

/* Every field of an operation is given, since GCC would clear the whole with a slow "rep stos". */
#define NONE NULL, 0, MPI_DATATYPE_NULL
#define ORIGIN origin_addr, origin_count, origin_datatype
#define RESULT result_addr, result_count, result_datatype
#define TARGET target_rank, target_disp, target_count, target_datatype
#define NATIVE_DISPLACEMENT passthrough_displacement(win, target_rank, target_disp)
#define NATIVE_TARGET target_rank, NATIVE_DISPLACEMENT, target_count, target_datatype
#define PASSED(count, type, call)                                                                  \
    passthrough_count(__func__, win, target_rank, count, type, PASS_THROUGH(call))

#define COUNT int
#define FORM(name) name
#include "shim/operation_forms.h"
#undef COUNT
#undef FORM

#if MPI_VERSION >= 4
#define COUNT MPI_Count
#define FORM(name) name##_c
#include "shim/operation_forms.h"
#endif

int MPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PASSED(1, datatype,
                      PMPI_Fetch_and_op(origin_addr, result_addr, datatype, target_rank,
                                        NATIVE_DISPLACEMENT, op, win));
    struct operation fetch = {
        .kind = OPERATION_FETCH_AND_OP,
        .origin = {origin_addr, 1, datatype},
        .result = {result_addr, 1, datatype},
        .target = {target_rank, target_disp, 1, datatype},
        .op = op,
        .compare = NULL,
    };
    return WINDOW_RAISE(window, issue_operation(window, &fetch));
}

int MPI_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                         MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PASSED(1, datatype,
                      PMPI_Compare_and_swap(origin_addr, compare_addr, result_addr, datatype,
                                            target_rank, NATIVE_DISPLACEMENT, win));
    struct operation swap = {
        .kind = OPERATION_COMPARE_AND_SWAP,
        .origin = {origin_addr, 1, datatype},
        .result = {result_addr, 1, datatype},
        .target = {target_rank, target_disp, 1, datatype},
        .op = MPI_OP_NULL,
        .compare = compare_addr,
    };
    return WINDOW_RAISE(window, issue_operation(window, &swap));
}
