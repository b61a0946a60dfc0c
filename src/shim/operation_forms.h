/* The operations that take counts. operations.c includes this once for each type of count, with
 * COUNT set to the type and FORM(name) to the function's name for it. */

int FORM(MPI_Put)(const void *origin_addr, COUNT origin_count, MPI_Datatype origin_datatype,
                  int target_rank, MPI_Aint target_disp, COUNT target_count,
                  MPI_Datatype target_datatype, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PASSED(target_count, target_datatype, FORM(PMPI_Put)(ORIGIN, NATIVE_TARGET, win));
    struct operation put = {OPERATION_PUT, {ORIGIN}, {NONE}, {TARGET}, MPI_OP_NULL, NULL};
    return WINDOW_RAISE(window, issue_operation(window, &put));
}

int FORM(MPI_Rput)(const void *origin_addr, COUNT origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return tracking_add(PASSED(target_count, target_datatype,
                                   FORM(PMPI_Rput)(ORIGIN, NATIVE_TARGET, win, request)),
                            request, 0);
    struct operation put = {OPERATION_PUT, {ORIGIN}, {NONE}, {TARGET}, MPI_OP_NULL, NULL};
    return tracking_add(WINDOW_RAISE(window, issue_with_request(window, &put, request)), request,
                        0);
}

int FORM(MPI_Get)(void *origin_addr, COUNT origin_count, MPI_Datatype origin_datatype,
                  int target_rank, MPI_Aint target_disp, COUNT target_count,
                  MPI_Datatype target_datatype, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PASSED(target_count, target_datatype, FORM(PMPI_Get)(ORIGIN, NATIVE_TARGET, win));
    struct operation get = {OPERATION_GET, {NONE}, {ORIGIN}, {TARGET}, MPI_OP_NULL, NULL};
    return WINDOW_RAISE(window, issue_operation(window, &get));
}

int FORM(MPI_Rget)(void *origin_addr, COUNT origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, COUNT target_count,
                   MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return tracking_add(PASSED(target_count, target_datatype,
                                   FORM(PMPI_Rget)(ORIGIN, NATIVE_TARGET, win, request)),
                            request, 0);
    struct operation get = {OPERATION_GET, {NONE}, {ORIGIN}, {TARGET}, MPI_OP_NULL, NULL};
    return tracking_add(WINDOW_RAISE(window, issue_with_request(window, &get, request)), request,
                        0);
}

int FORM(MPI_Accumulate)(const void *origin_addr, COUNT origin_count, MPI_Datatype origin_datatype,
                         int target_rank, MPI_Aint target_disp, COUNT target_count,
                         MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PASSED(target_count, target_datatype,
                      FORM(PMPI_Accumulate)(ORIGIN, NATIVE_TARGET, op, win));
    struct operation accumulate = {OPERATION_ACCUMULATE, {ORIGIN}, {NONE}, {TARGET}, op, NULL};
    return WINDOW_RAISE(window, issue_operation(window, &accumulate));
}

int FORM(MPI_Raccumulate)(const void *origin_addr, COUNT origin_count, MPI_Datatype origin_datatype,
                          int target_rank, MPI_Aint target_disp, COUNT target_count,
                          MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                          MPI_Request *request)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return tracking_add(PASSED(target_count, target_datatype,
                                   FORM(PMPI_Raccumulate)(ORIGIN, NATIVE_TARGET, op, win, request)),
                            request, 0);
    struct operation accumulate = {OPERATION_ACCUMULATE, {ORIGIN}, {NONE}, {TARGET}, op, NULL};
    return tracking_add(WINDOW_RAISE(window, issue_with_request(window, &accumulate, request)),
                        request, 0);
}

int FORM(MPI_Get_accumulate)(const void *origin_addr, COUNT origin_count,
                             MPI_Datatype origin_datatype, void *result_addr, COUNT result_count,
                             MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                             COUNT target_count, MPI_Datatype target_datatype, MPI_Op op,
                             MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PASSED(target_count, target_datatype,
                      FORM(PMPI_Get_accumulate)(ORIGIN, RESULT, NATIVE_TARGET, op, win));
    struct operation exchange = {OPERATION_GET_ACCUMULATE, {ORIGIN}, {RESULT}, {TARGET}, op, NULL};
    return WINDOW_RAISE(window, issue_operation(window, &exchange));
}

int FORM(MPI_Rget_accumulate)(const void *origin_addr, COUNT origin_count,
                              MPI_Datatype origin_datatype, void *result_addr, COUNT result_count,
                              MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                              COUNT target_count, MPI_Datatype target_datatype, MPI_Op op,
                              MPI_Win win, MPI_Request *request)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return tracking_add(
            PASSED(target_count, target_datatype,
                   FORM(PMPI_Rget_accumulate)(ORIGIN, RESULT, NATIVE_TARGET, op, win, request)),
            request, 0);
    struct operation exchange = {OPERATION_GET_ACCUMULATE, {ORIGIN}, {RESULT}, {TARGET}, op, NULL};
    return tracking_add(WINDOW_RAISE(window, issue_with_request(window, &exchange, request)),
                        request, 0);
}
