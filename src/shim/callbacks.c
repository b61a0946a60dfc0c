#include "shim/callbacks.h"

#include "job/error.h"
#include "shim/cxx.h"
#include "shim/world.h"
#include "thread/native_lock.h"
#include "util/base.h"
#include "util/log.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* An error handler has no argument for state, so each needs a function of its own. */
enum { HANDLERS = 32 };
static MPI_Comm_errhandler_function *_Atomic handlers[HANDLERS];
static _Atomic enum language handler_languages[HANDLERS];

_Thread_local bool callbacks_are_fortran;

/* MPICH's Fortran and C++ bindings pass functions that it will call in their own convention. */
static enum language language_of(void *caller)
{
    Dl_info library;
    if (!dladdr(caller, &library) || !library.dli_fname)
        return LANGUAGE_C;
    const char *name = basename(library.dli_fname);
    if (strncmp(name, "libmpi", strlen("libmpi")) != 0)
        return LANGUAGE_C;
    return strstr(name, "fort.so")  ? LANGUAGE_FORTRAN
           : strstr(name, "cxx.so") ? LANGUAGE_CXX
                                    : LANGUAGE_C;
}

static void call_handler(int index, MPI_Comm *comm, int *code)
{
    MPI_Comm world = MPI_COMM_WORLD;
    if (error_is_caught(*code))
        return;
    if (handler_languages[index] == LANGUAGE_CXX) {
        cxx_show_world(comm);
        handlers[index](comm, code);
    } else if (handler_languages[index] == LANGUAGE_FORTRAN) {
        MPI_Fint handle = world_outward_fortran(*(MPI_Fint *)comm);
        ((void (*)(MPI_Fint *, int *))(procedure *)handlers[index])(&handle, code);
    } else {
        handlers[index](*comm == world_of_ranks ? &world : comm, code, NULL, NULL);
    }
}

#define TRAMPOLINE(row, column)                                                                    \
    static void trampoline_##row##column(MPI_Comm *comm, int *code, ...)                           \
    {                                                                                              \
        call_handler(4 * (row) + (column), comm, code);                                            \
    }
#define NAME(row, column) trampoline_##row##column,
#define ROW(each, row) each(row, 0) each(row, 1) each(row, 2) each(row, 3)
#define ROWS(each, a, b, c, d) ROW(each, a) ROW(each, b) ROW(each, c) ROW(each, d)

ROWS(TRAMPOLINE, 0, 1, 2, 3)
ROWS(TRAMPOLINE, 4, 5, 6, 7)

static MPI_Comm_errhandler_function *const trampolines[HANDLERS] = {ROWS(NAME, 0, 1, 2, 3)
                                                                        ROWS(NAME, 4, 5, 6, 7)};

MPI_Comm_errhandler_function *callbacks_trampoline_for(MPI_Comm_errhandler_function *handler,
                                                       enum language language)
{
    for (int i = 0; i < HANDLERS && handler; i++) {
        MPI_Comm_errhandler_function *held = NULL;
        if (atomic_compare_exchange_strong(&handlers[i], &held, handler) || held == handler) {
            handler_languages[i] = language;
            return trampolines[i];
        }
    }
    return handler;
}

int MPI_Comm_create_errhandler(MPI_Comm_errhandler_function *comm_errhandler_fn,
                               MPI_Errhandler *errhandler)
{
    ENTER_MPI;
    /* A Fortran handler has been given its trampoline already, which C's then passes through. */
    bool is_cxx = language_of(__builtin_return_address(0)) == LANGUAGE_CXX;
    return PMPI_Comm_create_errhandler(
        callbacks_trampoline_for(comm_errhandler_fn, is_cxx ? LANGUAGE_CXX : LANGUAGE_C),
        errhandler);
}

#ifndef MPI_Errhandler_create /* a macro where it has been removed */
int MPI_Errhandler_create(MPI_Comm_errhandler_function *comm_errhandler_fn,
                          MPI_Errhandler *errhandler)
{
    ENTER_MPI;
    return MPI_Comm_create_errhandler(comm_errhandler_fn, errhandler);
}
#endif

/* Keys are only ever added, and one is written only by the thread that has just made it. */
struct key {
    int keyval;
    struct callbacks callbacks;
    struct key *next;
};

static struct key *_Atomic *chain_of(int keyval)
{
    static struct key *_Atomic chains[256];
    return &chains[(unsigned)keyval % COUNT_OF(chains)];
}

static struct key *find_or_add(int keyval)
{
    struct key *_Atomic *chain = chain_of(keyval);
    for (struct key *key = *chain; key; key = key->next)
        if (key->keyval == keyval)
            return key;
    struct key *key = allocate_or_die(1, sizeof *key);
    *key = (struct key){.keyval = keyval};
    while (!atomic_compare_exchange_weak(chain, &key->next, key))
        continue;
    return key;
}

void callbacks_remember(int keyval, struct callbacks callbacks)
{
    find_or_add(keyval)->callbacks = callbacks;
}

struct callbacks *callbacks_find(int keyval)
{
    return &find_or_add(keyval)->callbacks;
}

static int trampoline_copy(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag)
{
    MPI_Comm_copy_attr_function *copy = (MPI_Comm_copy_attr_function *)callbacks_find(keyval)->copy;
    return copy(world_outward(comm), keyval, state, in, out, flag);
}

static int trampoline_removal(MPI_Comm comm, int keyval, void *value, void *state)
{
    MPI_Comm_delete_attr_function *remove =
        (MPI_Comm_delete_attr_function *)callbacks_find(keyval)->remove;
    return remove(world_outward(comm), keyval, value, state);
}

static int trampoline_cxx_copy(void *comm, int keyval, void *state, void *in, void *out, void *flag)
{
    cxx_show_world(comm);
    return ((__typeof__(&trampoline_cxx_copy))callbacks_find(keyval)->copy)(comm, keyval, state, in,
                                                                            out, flag);
}

static int trampoline_cxx_removal(void *comm, int keyval, void *value, void *state)
{
    cxx_show_world(comm);
    return ((__typeof__(&trampoline_cxx_removal))callbacks_find(keyval)->remove)(comm, keyval,
                                                                                 value, state);
}

static int create_keyval(MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *remove,
                         int *keyval, void *state, void *caller)
{
    enum language language = callbacks_are_fortran ? LANGUAGE_FORTRAN : language_of(caller);
    if (language == LANGUAGE_FORTRAN)
        return PMPI_Comm_create_keyval(copy, remove, keyval, state);
    bool is_c = language == LANGUAGE_C;
    procedure *copier = is_c ? (procedure *)trampoline_copy : (procedure *)trampoline_cxx_copy;
    procedure *remover =
        is_c ? (procedure *)trampoline_removal : (procedure *)trampoline_cxx_removal;
    /* In the standard ABI this is a number, and no function. */
    bool is_predefined = !copy || copy == MPI_COMM_DUP_FN;
    int error = PMPI_Comm_create_keyval(
        is_predefined ? copy : (MPI_Comm_copy_attr_function *)copier,
        remove ? (MPI_Comm_delete_attr_function *)remover : NULL, keyval, state);
    if (!error)
        callbacks_remember(
            *keyval, (struct callbacks){.copy = (procedure *)copy, .remove = (procedure *)remove});
    return error;
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                           MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval,
                           void *extra_state)
{
    ENTER_MPI;
    return create_keyval(comm_copy_attr_fn, comm_delete_attr_fn, comm_keyval, extra_state,
                         __builtin_return_address(0));
}

int MPI_Keyval_create(MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval,
                      void *extra_state)
{
    ENTER_MPI;
    return create_keyval(copy_fn, delete_fn, keyval, extra_state, __builtin_return_address(0));
}
