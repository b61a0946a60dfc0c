#include "md/tcl/vectors.h"

#include "md/base/memory.h"

#include <limits.h>
#include <stdlib.h>

/* Returns the numbers for free(), or NULL after setting an error. */
static double *get_numbers(Tcl_Interp *tcl, Tcl_Obj *list, int *count)
{
    Tcl_Obj **parts;
    if (Tcl_ListObjGetElements(tcl, list, count, &parts) != TCL_OK)
        return NULL;
    double *numbers = allocate(*count, sizeof *numbers);
    for (int i = 0; i < *count; i++)
        if (Tcl_GetDoubleFromObj(tcl, parts[i], &numbers[i]) != TCL_OK) {
            free(numbers);
            return NULL;
        }
    return numbers;
}

static int return_scaled(Tcl_Interp *tcl, double factor, const double numbers[], int count)
{
    Tcl_Obj *list = Tcl_NewListObj(0, NULL);
    for (int i = 0; i < count; i++)
        Tcl_ListObjAppendElement(NULL, list, Tcl_NewDoubleObj(factor * numbers[i]));
    return tcl_return(tcl, list);
}

/* The first vector, plus `sign` times each of the others. */
static int combine(Tcl_Interp *tcl, Tcl_Obj *const words[], double sign)
{
    int count, other_count;
    double *sum = get_numbers(tcl, words[0], &count);
    int status = sum ? TCL_OK : TCL_ERROR;
    while (status == TCL_OK && *++words) {
        double *other = get_numbers(tcl, *words, &other_count);
        if (!other)
            status = TCL_ERROR;
        else if (other_count != count)
            status = tcl_error(tcl, "vectors of %d and %d numbers do not go together.", count,
                               other_count);
        else
            for (int i = 0; i < count; i++)
                sum[i] += sign * other[i];
        free(other);
    }
    if (status == TCL_OK)
        return_scaled(tcl, 1, sum, count);
    free(sum);
    return status;
}

static int add(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return combine(tcl, words, 1);
}

static int subtract(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return combine(tcl, words, -1);
}

/* The factor may come first or last. */
static int scale(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    int counts[2];
    double *first = get_numbers(tcl, words[0], &counts[0]);
    double *second = first ? get_numbers(tcl, words[1], &counts[1]) : NULL;
    int status = !second          ? TCL_ERROR
                 : counts[0] == 1 ? return_scaled(tcl, first[0], second, counts[1])
                 : counts[1] == 1 ? return_scaled(tcl, second[0], first, counts[0])
                                  : tcl_error(tcl, "vecscale takes a number and a vector.");
    free(second);
    free(first);
    return status;
}

enum statistic { SUM, MEAN, LENGTH, DEVIATION };

static int summarize(Tcl_Interp *tcl, Tcl_Obj *list, enum statistic statistic)
{
    int count;
    double *numbers = get_numbers(tcl, list, &count), sum = 0, squares = 0;
    if (!numbers)
        return TCL_ERROR;
    for (int i = 0; i < count; i++)
        sum += numbers[i];
    double size = fmax(count, 1), centre = statistic == DEVIATION ? sum / size : 0;
    for (int i = 0; i < count; i++)
        squares += (numbers[i] - centre) * (numbers[i] - centre);
    free(numbers);
    const double results[] = {sum, sum / size, sqrt(squares), sqrt(squares / size)};
    return tcl_return(tcl, Tcl_NewDoubleObj(results[statistic]));
}

static int total(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return summarize(tcl, words[0], SUM);
}

static int mean(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return summarize(tcl, words[0], MEAN);
}

static int length(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return summarize(tcl, words[0], LENGTH);
}

static int deviation(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return summarize(tcl, words[0], DEVIATION);
}

const struct tcl_command vector_commands[] = {
    {"vecadd", add, 2, INT_MAX, "vector vector ?vector ...?"},
    {"vecsub", subtract, 2, 2, "vector vector"},
    {"vecscale", scale, 2, 2, "factor vector"},
    {"vecsum", total, 1, 1, "vector"},
    {"vecmean", mean, 1, 1, "vector"},
    {"veclength", length, 1, 1, "vector"},
    {"vecstddev", deviation, 1, 1, "vector"},
    {0},
};
