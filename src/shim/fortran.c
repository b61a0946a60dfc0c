/* The few Fortran routines that reach the MPI library by no C entry point, whether MPI_* or PMPI_*:
 * those of attributes and error handlers. Each adjusts its arguments and calls the binding's own.
 *
 * The mpi_f08 forms have the same arguments, since a handle there is a type with one integer, but
 * their `error` may be NULL. */
#include "job/native.h"
#include "shim/callbacks.h"
#include "shim/dynamic.h"
#include "shim/native_check.h"
#include "shim/stubs.h"
#include "shim/world.h"
#include "thread/attribute_veto.h"
#include "thread/native_lock.h"
#include "util/log.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* A binding for the standard ABI can reach the library only through C. */
#if !(MPI_ABI_VERSION > 0)

#define C_KEY(key) ((key)-native.fortran_key_shift)

/* An interpreter loads a binding privately, out of reach of RTLD_NEXT. */
static void *find_in_binding(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    int count = 0;
    struct library *libraries = function ? NULL : libraries_list(&count);
    for (int i = 0; i < count && !function; i++)
        if (library_is_fortran_binding(&libraries[i]))
            function = dynamic_find(&libraries[i], name);
    free(libraries);
    if (!function)
        log_fatal("cannot find %s. Link the program with MPI's Fortran compiler.", name);
    return function;
}

/* A program that links us may have dropped the binding that it seemed not to need. */
static void *next(void *_Atomic *cache, const char *name)
{
    if (!*cache) {
        if (!stubs_hold(dlsym(RTLD_NEXT, name)))
            native_check();
        *cache = find_in_binding(name);
    }
    return *cache;
}

#define LIST(...) __VA_ARGS__
#define EXPAND(list) LIST list
#define CALL(helper, ...) helper(__VA_ARGS__)

/* Defines the routine `name`, which calls `helper` with the binding's routine and its arguments. */
#define ROUTINE(name, helper, parameters, arguments)                                               \
    void name(LIST parameters)                                                                     \
    {                                                                                              \
        ENTER_MPI;                                                                                 \
        static void *_Atomic cache;                                                                \
        CALL(helper, next(&cache, #name), LIST arguments);                                         \
    }

#define BOTH_FORMS(name, helper, parameters, arguments)                                            \
    ROUTINE(name##_, helper, parameters, arguments)                                                \
    ROUTINE(name##_f08_, helper, parameters, arguments)

/* These are here only so that the binding's imports are redirected before it starts MPI. */
#define FORWARD(binding, ...) ((void (*)(void *, void *, void *, void *))(binding))(__VA_ARGS__)
BOTH_FORMS(mpi_init, FORWARD, (MPI_Fint * error), (error, NULL, NULL, NULL))
BOTH_FORMS(mpi_init_thread, FORWARD, (MPI_Fint * required, MPI_Fint *provided, MPI_Fint *error),
           (required, provided, error, NULL))
#ifdef MPI_SESSION_NULL
BOTH_FORMS(mpi_session_init, FORWARD,
           (MPI_Fint * info, MPI_Fint *handler, MPI_Fint *session, MPI_Fint *error),
           (info, handler, session, error))
#endif

typedef void attribute_getter(MPI_Fint *, MPI_Fint *, void *, MPI_Fint *, MPI_Fint *);
#define GETTER_PARAMETERS                                                                          \
    (MPI_Fint * handle, MPI_Fint * key, void *value, MPI_Fint *found, MPI_Fint *error)
#define GETTER_ARGUMENTS (handle, key, value, found, error)

/* Returns whether it has found MPI_UNIVERSE_SIZE. */
static bool ask_either_world(attribute_getter *binding, EXPAND(GETTER_PARAMETERS))
{
    MPI_Fint comm = world_inward_fortran(*handle), world = MPI_Comm_c2f(MPI_COMM_WORLD);
    binding(&comm, key, value, found, error);
    if (!(error && *error) && world_of_ranks != MPI_COMM_WORLD && world_is_predefined(C_KEY(*key)))
        binding(&world, key, value, found, error);
    return !(error && *error) && *found && C_KEY(*key) == MPI_UNIVERSE_SIZE;
}

static void get_comm_attribute(attribute_getter *binding, EXPAND(GETTER_PARAMETERS))
{
    if (ask_either_world(binding, EXPAND(GETTER_ARGUMENTS)))
        *(MPI_Aint *)value = world_universe_size((int)*(MPI_Aint *)value);
}

static void get_old_attribute(attribute_getter *binding, EXPAND(GETTER_PARAMETERS))
{
    if (ask_either_world(binding, EXPAND(GETTER_ARGUMENTS)))
        *(MPI_Fint *)value = world_universe_size(*(MPI_Fint *)value);
}

static void get_window_attribute(attribute_getter *binding, EXPAND(GETTER_PARAMETERS))
{
    binding(handle, key, value, found, error);
    int c_key = C_KEY(*key), c_found;
    void *c_value;
    bool ours = c_key == MPI_WIN_BASE || c_key == MPI_WIN_SIZE || c_key == MPI_WIN_CREATE_FLAVOR ||
                c_key == MPI_WIN_DISP_UNIT || c_key == MPI_WIN_MODEL;
    if (!ours || (error && *error) || !*found ||
        MPI_Win_get_attr(MPI_Win_f2c(*handle), c_key, &c_value, &c_found))
        return;
    *(MPI_Aint *)value = c_key == MPI_WIN_BASE   ? (MPI_Aint)c_value
                         : c_key == MPI_WIN_SIZE ? *(MPI_Aint *)c_value
                                                 : *(int *)c_value;
}

BOTH_FORMS(mpi_comm_get_attr, get_comm_attribute, GETTER_PARAMETERS, GETTER_ARGUMENTS)
ROUTINE(mpi_attr_get_, get_old_attribute, GETTER_PARAMETERS, GETTER_ARGUMENTS)
BOTH_FORMS(mpi_win_get_attr, get_window_attribute, GETTER_PARAMETERS, GETTER_ARGUMENTS)

typedef void attribute_setter(MPI_Fint *, MPI_Fint *, void *, MPI_Fint *);
#define SETTER_PARAMETERS (MPI_Fint * handle, MPI_Fint * key, void *value, MPI_Fint *error)
#define SETTER_ARGUMENTS (handle, key, value, error)

static void set_comm_attribute(attribute_setter *binding, EXPAND(SETTER_PARAMETERS))
{
    MPI_Fint comm = world_inward_fortran(*handle);
    binding(&comm, key, value, error);
    if (!(error && *error))
        attribute_veto_mark_comm(MPI_Comm_f2c(comm));
}

static void set_type_attribute(attribute_setter *binding, EXPAND(SETTER_PARAMETERS))
{
    binding(handle, key, value, error);
    if (!(error && *error))
        attribute_veto_mark_type(MPI_Type_f2c(*handle));
}

BOTH_FORMS(mpi_comm_set_attr, set_comm_attribute, SETTER_PARAMETERS, SETTER_ARGUMENTS)
ROUTINE(mpi_attr_put_, set_comm_attribute, SETTER_PARAMETERS, SETTER_ARGUMENTS)
BOTH_FORMS(mpi_type_set_attr, set_type_attribute, SETTER_PARAMETERS, SETTER_ARGUMENTS)

/* These only keep the progress thread out. */
#define FORWARD_FIVE(binding, ...)                                                                 \
    ((void (*)(void *, void *, void *, void *, void *))(binding))(__VA_ARGS__)
#define FIVE_PARAMETERS (void *a, void *b, void *c, void *d, void *e)
#define THREE_PARAMETERS (void *a, void *b, void *c)
BOTH_FORMS(mpi_type_get_attr, FORWARD_FIVE, FIVE_PARAMETERS, (a, b, c, d, e))
BOTH_FORMS(mpi_type_create_keyval, FORWARD_FIVE, FIVE_PARAMETERS, (a, b, c, d, e))
BOTH_FORMS(mpi_win_create_keyval, FORWARD_FIVE, FIVE_PARAMETERS, (a, b, c, d, e))
BOTH_FORMS(mpi_win_create_errhandler, FORWARD, THREE_PARAMETERS, (a, b, c, NULL))
BOTH_FORMS(mpi_file_create_errhandler, FORWARD, THREE_PARAMETERS, (a, b, c, NULL))
BOTH_FORMS(mpi_win_set_attr, FORWARD, SETTER_PARAMETERS, SETTER_ARGUMENTS)

#define HANDLER_PARAMETERS                                                                         \
    (MPI_Comm_errhandler_function * function, MPI_Fint * handler, MPI_Fint * error)
#define HANDLER_ARGUMENTS                                                                          \
    (callbacks_trampoline_for(function, LANGUAGE_FORTRAN), handler, error, NULL)
BOTH_FORMS(mpi_comm_create_errhandler, FORWARD, HANDLER_PARAMETERS, HANDLER_ARGUMENTS)
ROUTINE(mpi_errhandler_create_, FORWARD, HANDLER_PARAMETERS, HANDLER_ARGUMENTS)

/* The older interface differs only in the size of states and values. */
typedef void copier(MPI_Fint *, MPI_Fint *, void *, void *, void *, MPI_Fint *, MPI_Fint *);
typedef void remover(MPI_Fint *, MPI_Fint *, void *, void *, MPI_Fint *);
typedef void key_maker(copier *, remover *, MPI_Fint *, void *, MPI_Fint *);
#define KEY_PARAMETERS                                                                             \
    (procedure * copy, procedure * remove, MPI_Fint * key, void *state, MPI_Fint *error)
#define KEY_ARGUMENTS(state_type) (sizeof(state_type), copy, remove, key, state, error)

static void trampoline_copy(MPI_Fint *comm, MPI_Fint *key, void *state, void *in, void *out,
                            MPI_Fint *flag, MPI_Fint *error)
{
    MPI_Fint outward = world_outward_fortran(*comm);
    struct callbacks *callbacks = callbacks_find(*key);
    (void)state;
    ((copier *)callbacks->copy)(&outward, key, &callbacks->fortran_state, in, out, flag, error);
}

static void trampoline_removal(MPI_Fint *comm, MPI_Fint *key, void *value, void *state,
                               MPI_Fint *error)
{
    MPI_Fint outward = world_outward_fortran(*comm);
    struct callbacks *callbacks = callbacks_find(*key);
    (void)state;
    ((remover *)callbacks->remove)(&outward, key, value, &callbacks->fortran_state, error);
}

static void create_key(key_maker *binding, size_t state_size, EXPAND(KEY_PARAMETERS))
{
    struct callbacks callbacks = {.copy = copy, .remove = remove};
    memcpy(&callbacks.fortran_state, state, state_size);
    MPI_Fint outcome;
    callbacks_are_fortran = true;
    binding(trampoline_copy, trampoline_removal, key, state, &outcome);
    callbacks_are_fortran = false;
    if (outcome == MPI_SUCCESS)
        callbacks_remember(*key, callbacks);
    if (error)
        *error = outcome;
}

BOTH_FORMS(mpi_comm_create_keyval, create_key, KEY_PARAMETERS, KEY_ARGUMENTS(MPI_Aint))
ROUTINE(mpi_keyval_create_, create_key, KEY_PARAMETERS, KEY_ARGUMENTS(MPI_Fint))

#endif
