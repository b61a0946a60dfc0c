/* The ten communication calls behind one signature, so that a test can loop over them. */
#ifndef CALLS_H
#define CALLS_H

#include "harness.h"

/* It carries out some erroneous calls that MPICH refuses, and Wraith follows it. */
#ifdef OPEN_MPI
#define IS_OPEN_MPI true
#else
#define IS_OPEN_MPI false
#endif

enum call {
    PUT,
    GET,
    ACCUMULATE,
    GET_ACCUMULATE,
    FETCH_AND_OP,
    COMPARE_AND_SWAP,
    RPUT,
    RGET,
    RACCUMULATE,
    RGET_ACCUMULATE,
    CALLS
};

static const struct {
    const char *name;
    MPI_Op only; /* the operator that a call without one amounts to */
    bool fetches, single, atomic;
} calls[CALLS] = {
    [PUT] = {"MPI_Put", MPI_REPLACE},
    [GET] = {"MPI_Get", MPI_NO_OP, .fetches = true},
    [ACCUMULATE] = {"MPI_Accumulate", MPI_OP_NULL, .atomic = true},
    [GET_ACCUMULATE] = {"MPI_Get_accumulate", MPI_OP_NULL, .fetches = true, .atomic = true},
    [FETCH_AND_OP] = {"MPI_Fetch_and_op", MPI_OP_NULL, .fetches = true, .single = true,
                      .atomic = true},
    [COMPARE_AND_SWAP] = {"MPI_Compare_and_swap", MPI_REPLACE, .fetches = true, .single = true,
                          .atomic = true},
    [RPUT] = {"MPI_Rput", MPI_REPLACE},
    [RGET] = {"MPI_Rget", MPI_NO_OP, .fetches = true},
    [RACCUMULATE] = {"MPI_Raccumulate", MPI_OP_NULL, .atomic = true},
    [RGET_ACCUMULATE] = {"MPI_Rget_accumulate", MPI_OP_NULL, .fetches = true, .atomic = true},
};

struct items {
    int count;
    MPI_Datatype type;
};

/* `local` describes both the origin and the result. Calls on a single element use remote.type. */
struct arguments {
    const void *origin, *comparand;
    void *result;
    struct items local, remote;
    int target;
    MPI_Aint at;
    MPI_Op op;
    MPI_Win win;
};

/* Arguments that any call can take, with MPI_REPLACE as the operator. */
static inline struct arguments on_longs(const long *origin, long *result, int count, int target,
                                        MPI_Aint at, MPI_Win win)
{
    static const long zero = 0;
    return (struct arguments){
        origin, &zero, result, {count, MPI_LONG}, {count, MPI_LONG}, target, at, MPI_REPLACE, win};
}

/* Returns the call's error code. A call without a request leaves `request` as it was. */
static inline int attempt(enum call call, const struct arguments *a, MPI_Request *request)
{
    struct items l = a->local, r = a->remote;
    switch (call) {
    case PUT:
        return MPI_Put(a->origin, l.count, l.type, a->target, a->at, r.count, r.type, a->win);
    case GET:
        return MPI_Get(a->result, l.count, l.type, a->target, a->at, r.count, r.type, a->win);
    case ACCUMULATE:
        return MPI_Accumulate(a->origin, l.count, l.type, a->target, a->at, r.count, r.type, a->op,
                              a->win);
    case GET_ACCUMULATE:
        return MPI_Get_accumulate(a->origin, l.count, l.type, a->result, l.count, l.type, a->target,
                                  a->at, r.count, r.type, a->op, a->win);
    case FETCH_AND_OP:
        return MPI_Fetch_and_op(a->origin, a->result, r.type, a->target, a->at, a->op, a->win);
    case COMPARE_AND_SWAP:
        return MPI_Compare_and_swap(a->origin, a->comparand, a->result, r.type, a->target, a->at,
                                    a->win);
    case RPUT:
        return MPI_Rput(a->origin, l.count, l.type, a->target, a->at, r.count, r.type, a->win,
                        request);
    case RGET:
        return MPI_Rget(a->result, l.count, l.type, a->target, a->at, r.count, r.type, a->win,
                        request);
    case RACCUMULATE:
        return MPI_Raccumulate(a->origin, l.count, l.type, a->target, a->at, r.count, r.type, a->op,
                               a->win, request);
    default:
        return MPI_Rget_accumulate(a->origin, l.count, l.type, a->result, l.count, l.type,
                                   a->target, a->at, r.count, r.type, a->op, a->win, request);
    }
}

/* Makes a call that must succeed, on a window of the world, and returns its request if any. */
static inline MPI_Request launch(enum call call, const struct arguments *arguments)
{
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_EQUAL(attempt(call, arguments, &request), MPI_SUCCESS);
    CHECK_EQUAL(request != MPI_REQUEST_NULL, call >= RPUT);
    if (arguments->target != MPI_PROC_NULL)
        tally.operations[arguments->target]++;
    return request;
}

/* Also waits for the request. */
static inline void perform(enum call call, const struct arguments *arguments)
{
    MPI_Request request = launch(call, arguments);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
}

#endif
