/* The routines behind the Fortran module, which fortran/generate_module.awk writes along with
 * most of them.
 *
 * An mpi_f08 handle is a type with one integer, so one function serves both kinds of handle.
 * `error` is optional, and so may be NULL. */
#include "wraith.h"

#include "job/error.h"
#include "shim/fortran_handles.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

_Static_assert(sizeof(MPI_Fint) == sizeof(int), "arrays of Fortran integers are passed on as int");

#define ALIAS(name, other) extern __typeof__(name)(other) __attribute__((alias(#name)))

/* Fortran's MPI_BOTTOM is a variable, and these are the MPI libraries' names for it. */
extern int mpi_fortran_bottom_ __attribute__((weak));
extern void *MPIR_F_MPI_BOTTOM __attribute__((weak));
extern int MPIR_F08_MPI_BOTTOM __attribute__((weak)); // NOLINT(readability-redundant-declaration)

static const void *buffer(const void *address)
{
    bool bottom = address == &mpi_fortran_bottom_ || address == &MPIR_F08_MPI_BOTTOM ||
                  (&MPIR_F_MPI_BOTTOM && address == MPIR_F_MPI_BOTTOM);
    return bottom ? MPI_BOTTOM : address;
}

static void give(int *error, int code)
{
    if (error)
        *error = code;
}

/* Positions in an array count from 1, as in MPI_Waitany. */
static int position(int index)
{
    return index == MPI_UNDEFINED ? index : index + 1;
}

/* A string's length is a hidden last argument, and blanks pad it. */
void wraith_version_(char *version, size_t length)
{
    const char *text = wraith_version();
    for (size_t i = 0; i < length; i++)
        version[i] = *text ? *text++ : ' ';
}

void wraith_region_begin_(const char *name, size_t length)
{
    char text[128];
    while (length > 0 && name[length - 1] == ' ')
        length--;
    snprintf(text, sizeof text, "%.*s", (int)(length < sizeof text ? length : sizeof text), name);
    wraith_region_begin(text);
}

void wraith_region_end_(void)
{
    wraith_region_end();
}

/* gfortran's CFI_cdesc_t. Its header comes with the Fortran compiler, which may be missing. */
struct descriptor {
    void *address;
    size_t element_bytes;
    int version;
    signed char rank, attribute;
    short type;
    struct {
        ptrdiff_t lower_bound, extent, stride_bytes;
    } dimensions[];
};

static bool has_gaps(const struct descriptor *array)
{
    bool gaps = false;
    ptrdiff_t bytes = (ptrdiff_t)array->element_bytes;
    for (int i = 0; i < array->rank; i++) {
        ptrdiff_t extent = array->dimensions[i].extent;
        if (extent == 0)
            return false;
        gaps |= extent > 1 && array->dimensions[i].stride_bytes != bytes;
        bytes *= extent;
    }
    return gaps;
}

/* Returns whether the array cannot be a channel's buffer, having raised the error if so. */
static bool refuse_gaps(const struct descriptor *array, int win, wraith_channel *channel,
                        int *error, const char *function)
{
    if (!has_gaps(array))
        return false;
    *channel = WRAITH_CHANNEL_NULL;
    int code = FAIL(MPI_ERR_BUFFER, "the buffer is an array section with gaps. Pass its first "
                                    "element and a vector or subarray datatype");
    give(error, error_raise_on_window(MPI_Win_f2c(win), code, function));
    return true;
}

#include "fortran_routines.inc"
