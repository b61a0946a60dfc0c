/* The routines behind the Fortran module, which fortran/generate_module.awk writes.
 *
 * An mpi_f08 handle is a type with one integer, so one function serves both kinds of handle.
 * `error` is optional, and so may be NULL. */
#include "wraith.h"

#include "job/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

_Static_assert(sizeof(MPI_Fint) == sizeof(int), "arrays of Fortran integers are passed on as int");

#define ALIAS(name, other) extern __typeof__(name)(other) __attribute__((alias(#name)))
#define ALSO_F08(name) ALIAS(name##_, name##_f08_)

/* Fortran's MPI_BOTTOM is a variable, and these are the hosts' names for it. */
#ifdef OPEN_MPI
extern int mpi_fortran_bottom_ __attribute__((weak));
#else
extern void *MPIR_F_MPI_BOTTOM __attribute__((weak));
extern int MPIR_F08_MPI_BOTTOM __attribute__((weak)); // NOLINT(readability-redundant-declaration)
#endif

static const void *buffer(const void *address)
{
#ifdef OPEN_MPI
    bool bottom = address == &mpi_fortran_bottom_;
#else
    bool bottom =
        address == &MPIR_F08_MPI_BOTTOM || (&MPIR_F_MPI_BOTTOM && address == MPIR_F_MPI_BOTTOM);
#endif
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

void wraith_win_is_served_(const int *win, int *served, int *error)
{
    give(error, wraith_win_is_served(MPI_Win_f2c(*win), served));
}
ALSO_F08(wraith_win_is_served);

void wraith_win_set_counters_(const int *win, const int *counters, int *error)
{
    give(error, wraith_win_set_counters(MPI_Win_f2c(*win), *counters));
}
ALSO_F08(wraith_win_set_counters);

void wraith_put_counted_(const void *origin, const int *origin_count, const int *origin_type,
                         const int *target, const MPI_Aint *displacement, const int *target_count,
                         const int *target_type, const int *counter, const int *win, int *error)
{
    give(error, wraith_put_counted(buffer(origin), *origin_count, MPI_Type_f2c(*origin_type),
                                   *target, *displacement, *target_count,
                                   MPI_Type_f2c(*target_type), *counter, MPI_Win_f2c(*win)));
}
ALSO_F08(wraith_put_counted);

void wraith_accumulate_counted_(const void *origin, const int *origin_count, const int *origin_type,
                                const int *target, const MPI_Aint *displacement,
                                const int *target_count, const int *target_type, const int *op,
                                const int *counter, const int *win, int *error)
{
    give(error, wraith_accumulate_counted(buffer(origin), *origin_count, MPI_Type_f2c(*origin_type),
                                          *target, *displacement, *target_count,
                                          MPI_Type_f2c(*target_type), MPI_Op_f2c(*op), *counter,
                                          MPI_Win_f2c(*win)));
}
ALSO_F08(wraith_accumulate_counted);

void wraith_put_multicast_(const void *origin, const int *origin_count, const int *origin_type,
                           const int *targets, const int ranks[], const MPI_Aint displacements[],
                           const int *target_count, const int *target_type, const int counters[],
                           const int *win, int *error)
{
    give(error, wraith_put_multicast(buffer(origin), *origin_count, MPI_Type_f2c(*origin_type),
                                     *targets, ranks, displacements, *target_count,
                                     MPI_Type_f2c(*target_type), counters, MPI_Win_f2c(*win)));
}
ALSO_F08(wraith_put_multicast);

void wraith_counter_wait_(const int *win, const int *counter, const MPI_Count *at_least, int *error)
{
    give(error, wraith_counter_wait(MPI_Win_f2c(*win), *counter, *at_least));
}
ALSO_F08(wraith_counter_wait);

void wraith_counter_test_(const int *win, const int *counter, const MPI_Count *at_least,
                          int *reached, int *error)
{
    give(error, wraith_counter_test(MPI_Win_f2c(*win), *counter, *at_least, reached));
}
ALSO_F08(wraith_counter_test);

void wraith_counter_waitany_(const int *win, const int *count, const int counters[],
                             const MPI_Count at_least[], int *index, int *error)
{
    int found = MPI_UNDEFINED;
    give(error, wraith_counter_waitany(MPI_Win_f2c(*win), *count, counters, at_least, &found));
    *index = position(found);
}
ALSO_F08(wraith_counter_waitany);

void wraith_counter_testany_(const int *win, const int *count, const int counters[],
                             const MPI_Count at_least[], int *index, int *reached, int *error)
{
    int found = MPI_UNDEFINED;
    give(error,
         wraith_counter_testany(MPI_Win_f2c(*win), *count, counters, at_least, &found, reached));
    *index = position(found);
}
ALSO_F08(wraith_counter_testany);

void wraith_counter_read_(const int *win, const int *counter, MPI_Count *value, int *error)
{
    give(error, wraith_counter_read(MPI_Win_f2c(*win), *counter, value));
}
ALSO_F08(wraith_counter_read);

void wraith_counter_reset_(const int *win, const int *counter, int *error)
{
    give(error, wraith_counter_reset(MPI_Win_f2c(*win), *counter));
}
ALSO_F08(wraith_counter_reset);

void wraith_put_init_(const void *origin, const int *origin_count, const int *origin_type,
                      const int *targets, const int ranks[], const MPI_Aint displacements[],
                      const int *target_count, const int *target_type, const int counters[],
                      const int *win, wraith_channel *channel, int *error)
{
    give(error, wraith_put_init(buffer(origin), *origin_count, MPI_Type_f2c(*origin_type), *targets,
                                ranks, displacements, *target_count, MPI_Type_f2c(*target_type),
                                counters, MPI_Win_f2c(*win), channel));
}
ALSO_F08(wraith_put_init);

void wraith_accumulate_init_(const void *origin, const int *origin_count, const int *origin_type,
                             const int *target, const MPI_Aint *displacement,
                             const int *target_count, const int *target_type, const int *op,
                             const int *counter, const int *win, wraith_channel *channel,
                             int *error)
{
    give(error,
         wraith_accumulate_init(buffer(origin), *origin_count, MPI_Type_f2c(*origin_type), *target,
                                *displacement, *target_count, MPI_Type_f2c(*target_type),
                                MPI_Op_f2c(*op), *counter, MPI_Win_f2c(*win), channel));
}
ALSO_F08(wraith_accumulate_init);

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

void wraith_put_init_gfortran(const struct descriptor *origin, const int *origin_count,
                              const int *origin_type, const int *targets, const int ranks[],
                              const MPI_Aint displacements[], const int *target_count,
                              const int *target_type, const int counters[], const int *win,
                              wraith_channel *channel, int *error)
{
    if (!refuse_gaps(origin, *win, channel, error, "wraith_put_init"))
        wraith_put_init_(origin->address, origin_count, origin_type, targets, ranks, displacements,
                         target_count, target_type, counters, win, channel, error);
}
ALIAS(wraith_put_init_gfortran, wraith_put_init_f08_gfortran);

void wraith_accumulate_init_gfortran(const struct descriptor *origin, const int *origin_count,
                                     const int *origin_type, const int *target,
                                     const MPI_Aint *displacement, const int *target_count,
                                     const int *target_type, const int *op, const int *counter,
                                     const int *win, wraith_channel *channel, int *error)
{
    if (!refuse_gaps(origin, *win, channel, error, "wraith_accumulate_init"))
        wraith_accumulate_init_(origin->address, origin_count, origin_type, target, displacement,
                                target_count, target_type, op, counter, win, channel, error);
}
ALIAS(wraith_accumulate_init_gfortran, wraith_accumulate_init_f08_gfortran);

void wraith_channel_start_(const wraith_channel *channel, int *error)
{
    give(error, wraith_channel_start(*channel));
}

void wraith_channel_startall_(const int *count, const wraith_channel channels[], int *error)
{
    give(error, wraith_channel_startall(*count, channels));
}

void wraith_channel_free_(wraith_channel *channel, int *error)
{
    give(error, wraith_channel_free(channel));
}

void wraith_allreduce_counted_(const void *origin, const int *count, const int *type, const int *op,
                               const MPI_Aint *displacement, const int *counter, const int *win,
                               int *error)
{
    give(error, wraith_allreduce_counted(origin, *count, MPI_Type_f2c(*type), MPI_Op_f2c(*op),
                                         *displacement, *counter, MPI_Win_f2c(*win)));
}
ALSO_F08(wraith_allreduce_counted);

void wraith_alltoall_counted_(const void *origin, const int *count, const int *type,
                              const MPI_Aint *displacement, const int *counter, const int *win,
                              int *error)
{
    give(error, wraith_alltoall_counted(origin, *count, MPI_Type_f2c(*type), *displacement,
                                        *counter, MPI_Win_f2c(*win)));
}
ALSO_F08(wraith_alltoall_counted);
