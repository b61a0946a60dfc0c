/* The host hands our handle for the world to the program's callbacks, which compare it with
 * MPI_COMM_WORLD. So each callback is reached through one of ours. */
#include "node/base.h"
#include "node/log.h"
#include "shim/world.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* An error handler has no argument for state, so each needs a function of its own. */
enum { HANDLERS = 32 };
static MPI_Comm_errhandler_function *_Atomic handlers[HANDLERS];

static void call_handler(int index, MPI_Comm *comm, int *code)
{
    MPI_Comm world = MPI_COMM_WORLD;
    handlers[index](*comm == world_of_ranks ? &world : comm, code, NULL, NULL);
}

#define RELAY(row, column)                                                                         \
    static void relay_##row##column(MPI_Comm *comm, int *code, ...)                                \
    {                                                                                              \
        call_handler(4 * (row) + (column), comm, code);                                            \
    }
#define NAME(row, column) relay_##row##column,
#define ROW(each, row) each(row, 0) each(row, 1) each(row, 2) each(row, 3)
#define ROWS(each, a, b, c, d) ROW(each, a) ROW(each, b) ROW(each, c) ROW(each, d)

ROWS(RELAY, 0, 1, 2, 3)
ROWS(RELAY, 4, 5, 6, 7)

static MPI_Comm_errhandler_function *const relays[HANDLERS] = {ROWS(NAME, 0, 1, 2, 3)
                                                                   ROWS(NAME, 4, 5, 6, 7)};

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function *comm_errhandler_fn,
                               MPI_Errhandler *errhandler)
{
    for (int i = 0; i < HANDLERS && comm_errhandler_fn; i++) {
        MPI_Comm_errhandler_function *held = NULL;
        if (atomic_compare_exchange_strong(&handlers[i], &held, comm_errhandler_fn) ||
            held == comm_errhandler_fn)
            return PMPI_Comm_create_errhandler(relays[i], errhandler);
    }
    return PMPI_Comm_create_errhandler(comm_errhandler_fn, errhandler);
}

#ifndef MPI_Errhandler_create /* a macro where it has been removed */
int MPI_Errhandler_create(MPI_Comm_errhandler_function *comm_errhandler_fn,
                          MPI_Errhandler *errhandler)
{
    return MPI_Comm_create_errhandler(comm_errhandler_fn, errhandler);
}
#endif

/* A key's callbacks. MPI does not say when a key's last attribute goes, so these are never freed,
 * and keys with the same callbacks and state share one. */
struct callbacks {
    MPI_Comm_copy_attr_function *copy;
    MPI_Comm_delete_attr_function *remove;
    void *state;
    struct callbacks *next;
};

static int relay_copy(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag)
{
    const struct callbacks *callbacks = state;
    return callbacks->copy(world_outward(comm), keyval, callbacks->state, in, out, flag);
}

static int relay_removal(MPI_Comm comm, int keyval, void *value, void *state)
{
    const struct callbacks *callbacks = state;
    return callbacks->remove(world_outward(comm), keyval, value, callbacks->state);
}

static struct callbacks *remember(struct callbacks wanted)
{
    static struct callbacks *_Atomic known;
    for (struct callbacks *at = known; at; at = at->next)
        if (at->copy == wanted.copy && at->remove == wanted.remove && at->state == wanted.state)
            return at;
    struct callbacks *callbacks = allocate_or_die(1, sizeof *callbacks);
    *callbacks = wanted;
    while (!atomic_compare_exchange_weak(&known, &callbacks->next, callbacks))
        ;
    return callbacks;
}

/* MPICH's Fortran and C++ bindings pass functions that it will call in their own convention. */
static bool is_in_binding(void *caller)
{
    Dl_info library;
    if (!dladdr(caller, &library) || !library.dli_fname)
        return false;
    const char *name = basename(library.dli_fname);
    return strncmp(name, "libmpi", strlen("libmpi")) == 0 &&
           (strstr(name, "fort.so") || strstr(name, "cxx.so"));
}

static int create_keyval(struct callbacks wanted, int *keyval, void *caller)
{
    if (is_in_binding(caller))
        return PMPI_Comm_create_keyval(wanted.copy, wanted.remove, keyval, wanted.state);
    return PMPI_Comm_create_keyval(wanted.copy ? relay_copy : NULL,
                                   wanted.remove ? relay_removal : NULL, keyval, remember(wanted));
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                           MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval,
                           void *extra_state)
{
    struct callbacks wanted = {comm_copy_attr_fn, comm_delete_attr_fn, extra_state, NULL};
    return create_keyval(wanted, comm_keyval, __builtin_return_address(0));
}

int MPI_Keyval_create(MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval,
                      void *extra_state)
{
    struct callbacks wanted = {copy_fn, delete_fn, extra_state, NULL};
    return create_keyval(wanted, keyval, __builtin_return_address(0));
}
