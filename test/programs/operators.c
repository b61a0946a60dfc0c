/* Every operation, with every predefined operator on every predefined type that it applies to. */
#include "calls.h"
#include "elements.h"

#include <float.h>
#include <math.h>

enum { COUNT = 37, LARGEST_EXTENT = 32, BYTES = 4 * KIB, START = 64, UNTOUCHED = 0xa5 };
_Static_assert(START + COUNT * LARGEST_EXTENT < BYTES, "the elements fit the window");

static MPI_Win win;
static char *mine;
static _Alignas(LARGEST_EXTENT) char operands[BYTES], comparands[BYTES], results[BYTES];

static void issue(enum call call, MPI_Datatype type, MPI_Aint extent, MPI_Op op)
{
    int count = calls[call].single ? 1 : COUNT;
    for (MPI_Aint at = 0; at < COUNT * extent; at += count * extent)
        perform(call, &(struct arguments){.origin = operands + at,
                                          .comparand = comparands + at,
                                          .result = results + at,
                                          .local = {count, type},
                                          .remote = {count, type},
                                          .target = next,
                                          .at = START + at,
                                          .op = op,
                                          .win = win});
}

enum role { INITIAL, OPERAND, MISMATCH };

/* Element i of what plays `role` at a target. Origin and target both derive it. */
static struct value value_at(const struct element *element, enum role role, int target, int i)
{
    return sample(element, (role * MAX_RANKS + target) * COUNT + i);
}

static struct value comparand_at(const struct element *element, int target, int i)
{
    return value_at(element, i % 2 ? MISMATCH : INITIAL, target, i);
}

static void check_untouched(const char *memory, MPI_Aint from, MPI_Aint to)
{
    while (from < to && memory[from] == (char)UNTOUCHED)
        from++;
    CHECK_EQUAL(from, to);
}

static void trial(enum call call, const struct element *element, const struct reduction *reduction)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(element->type, &lower, &extent);
    describe("%s, %s, %s", calls[call].name, element->name, reduction->name);

    memset(mine, UNTOUCHED, BYTES);
    memset(results, UNTOUCHED, BYTES);
    for (int i = 0; i < COUNT; i++) {
        store(element, mine + START + i * extent, value_at(element, INITIAL, rank, i));
        store(element, operands + i * extent, value_at(element, OPERAND, next, i));
        store(element, comparands + i * extent, comparand_at(element, next, i));
    }
    settle(win);
    issue(call, element->type, extent, reduction->op);
    settle(win);

    for (int i = 0; i < COUNT; i++) {
        struct value old = value_at(element, INITIAL, rank, i);
        struct value new = reduce(element, reduction->op, old, value_at(element, OPERAND, rank, i));
        if (call == COMPARE_AND_SWAP && comparand_at(element, rank, i).parts[0] != old.parts[0])
            new = old;
        CHECK(holds(element, mine + START + i * extent, new));
        if (calls[call].fetches)
            CHECK(holds(element, results + i * extent, value_at(element, INITIAL, next, i)));
    }
    check_untouched(mine, 0, START);
    check_untouched(mine, START + COUNT * extent, BYTES);
    check_untouched(results, calls[call].fetches ? COUNT * extent : 0, BYTES);
}

static bool is_defined(enum call call, const struct element *element,
                       const struct reduction *reduction)
{
    if (call == COMPARE_AND_SWAP && !(element->group & SWAPPABLE))
        return false;
    if (calls[call].only != MPI_OP_NULL)
        return reduction->op == calls[call].only;
    return (reduction->groups & element->group) &&
           (calls[call].fetches || reduction->op != MPI_NO_OP);
}

static void try_all(const struct element list[], int length)
{
    mine = window_on(MPI_COMM_WORLD, BYTES, 1, &win);
    MPI_Win_lock_all(0, win);
    for (const struct element *element = list; element < list + length; element++)
        for (enum call call = 0; call < CALLS; call++)
            for (int i = 0; i < LENGTH(reductions); i++)
                if (host_has(element->type) && is_defined(call, element, &reductions[i]))
                    trial(call, element, &reductions[i]);
    unlock_and_free(&win);
}

static void named_types(void)
{
    try_all(elements, LENGTH(elements));
}

/* The standard counts these as predefined, though they have no names. */
static void fortran_kinds(void)
{
    MPI_Datatype integer_kind, real_kind, complex_kind;
    MPI_Type_create_f90_integer(15, &integer_kind);
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &real_kind);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &complex_kind);
    const struct element kinds[] = {
        ONE(integer_kind, FORTRAN_INTEGER, SIGNED, 8),
        ONE(real_kind, FLOATING, REAL, 8),
        TWO(complex_kind, COMPLEX, REAL, 4),
    };
    try_all(kinds, LENGTH(kinds));
}

/* Returns MPI_DATATYPE_NULL if the MPI library lacks the kind. */
static MPI_Datatype kind_with(int (*create)(int, int, MPI_Datatype *), int digits, int range)
{
    MPI_Datatype type;
    return create(digits, range, &type) == MPI_SUCCESS ? type : MPI_DATATYPE_NULL;
}

/* On x86-64 two kinds of real take 16 bytes, and only their precision tells them apart. */
static void wide_fortran_kinds(void)
{
    handle_errors_with(MPI_ERRORS_RETURN);
    /* An MPI library may lack all those below, but not this one. */
    CHECK(kind_with(MPI_Type_create_f90_real, DBL_DIG, MPI_UNDEFINED) != MPI_DATATYPE_NULL);
    MPI_Datatype extended = kind_with(MPI_Type_create_f90_real, LDBL_DIG, MPI_UNDEFINED);
    MPI_Datatype far_reaching = kind_with(MPI_Type_create_f90_real, MPI_UNDEFINED, 4000);
    MPI_Datatype extended_complex = kind_with(MPI_Type_create_f90_complex, 16, MPI_UNDEFINED);
    MPI_Datatype quadruple = kind_with(MPI_Type_create_f90_real, 33, MPI_UNDEFINED);
    const struct element kinds[] = {
        ONE(extended, FLOATING, REAL, sizeof(long double)),
        ONE(far_reaching, FLOATING, REAL, sizeof(long double)),
        TWO(extended_complex, COMPLEX, REAL, sizeof(long double)),
        ONE(quadruple, FLOATING, QUAD, 16),
    };
    try_all(kinds, LENGTH(kinds));
}

/* Neither of these is greater than the other, so the operator's rule for a tie decides. */
static const long double ties[][2] = {{1, NAN}, {NAN, 1}, {NAN, -NAN}, {0.0, -0.0}, {-0.0, 0.0}};

static bool is_same(long double a, long double b)
{
    return (isnan(a) ? isnan(b) : a == b) && !signbit(a) == !signbit(b);
}

/* As MPICH and Open MPI do: a number takes the origin's value, and a pair keeps the target's, with
 * the lower index if the values are equal. */
static void try_tie(const struct element *element, MPI_Op op, const long double tie[2])
{
    enum { OLD_INDEX = COUNT / 2 };
    MPI_Aint lower, extent;
    MPI_Type_get_extent(element->type, &lower, &extent);
    describe("%s, %Lg and then %Lg", element->name, tie[0], tie[1]);
    for (int i = 0; i < COUNT; i++) {
        store(element, mine + START + i * extent, (struct value){{tie[0], OLD_INDEX}});
        store(element, operands + i * extent, (struct value){{tie[1], i}});
    }
    settle(win);
    issue(ACCUMULATE, element->type, extent, op);
    settle(win);
    for (int i = 0; i < COUNT; i++) {
        const char *result = mine + START + i * extent;
        CHECK(is_same(load_part(element->parts[0], result), tie[element->group != PAIR]));
        if (element->group == PAIR)
            CHECK_EQUAL(load_part(element->parts[1], result),
                        tie[0] == tie[1] && i < OLD_INDEX ? i : OLD_INDEX);
    }
}

static void nans_and_signed_zeros(void)
{
    mine = window_on(MPI_COMM_WORLD, BYTES, 1, &win);
    MPI_Win_lock_all(0, win);
    for (const struct element *e = elements; e < elements + LENGTH(elements); e++) {
        if (e->parts[0].encoding < REAL || e->group == COMPLEX || !host_has(e->type))
            continue;
        for (int i = 0; i < LENGTH(ties); i++) {
            try_tie(e, e->group == PAIR ? MPI_MAXLOC : MPI_MAX, ties[i]);
            try_tie(e, e->group == PAIR ? MPI_MINLOC : MPI_MIN, ties[i]);
        }
    }
    unlock_and_free(&win);
}

/* The standard has neither of these, but Open MPI does. */

static void arithmetic_on_bytes(void)
{
    const struct element bytes[] = {ONE(MPI_BYTE, C_INTEGER, UNSIGNED, 1)};
    try_all(bytes, LENGTH(bytes));
}

static void swaps_of_any_bits(void)
{
    mine = window_on(MPI_COMM_WORLD, BYTES, 1, &win);
    MPI_Win_lock_all(0, win);
    for (const struct element *e = elements; e < elements + LENGTH(elements); e++) {
        if (e->group & SWAPPABLE || e->type == MPI_SHORT_INT || !host_has(e->type))
            continue;
#ifndef OPEN_MPI
        if (e->group & (FLOATING | COMPLEX | PAIR)) {
            MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
            int error = MPI_Compare_and_swap(operands, comparands, results, e->type, next, 0, win);
            CHECK_EQUAL(error_class(error), MPI_ERR_TYPE);
            continue;
        }
#endif
        int bytes;
        MPI_Type_size(e->type, &bytes);
        for (int differs = 0; differs < 2; differs++) {
            describe("%s, differs %d", e->name, differs);
            fill_random(mine, bytes, 1);
            fill_random(comparands, bytes, 1);
            fill_random(operands, bytes, 2);
            comparands[bytes - 1] ^= differs;
            settle(win);
            RMA(next, MPI_Compare_and_swap(operands, comparands, results, e->type, next, 0, win));
            settle(win);
            comparands[bytes - 1] ^= differs;
            CHECK_BYTES(results, comparands, bytes);
            CHECK_BYTES(mine, differs ? comparands : operands, bytes);
        }
    }
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(named_types), CASE(fortran_kinds),
                     CASE(wide_fortran_kinds), CASE(nans_and_signed_zeros),
                     CASE(arithmetic_on_bytes), CASE(swaps_of_any_bits));
}
