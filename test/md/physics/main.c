#include "check.h"

#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/exchange/exchange.h"
#include "md/lanes/choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_FIGURES 32

static char **arguments;
static const char *names[MOST_FIGURES];
static double figures[MOST_FIGURES];
static int figure_count;

int option(const char *name, int otherwise)
{
    size_t length = strlen(name);
    for (char **word = arguments; *word; word++)
        if (strncmp(*word, name, length) == 0 && (*word)[length] == '=')
            return (int)strtol(*word + length + 1, NULL, 10);
    return otherwise;
}

double uniform(double low, double high)
{
    static unsigned short state[3] = {1, 2, 3};
    return low + (high - low) * erand48(state);
}

struct vector scatter(double length)
{
    double z = uniform(-1, 1), turn = uniform(0, 2 * M_PI), across = sqrt(1 - z * z);
    return vector_scale(length, (struct vector){across * cos(turn), across * sin(turn), z});
}

struct cell make_cell(double width)
{
    int kind = option("cell", CELL_BOX);
    double skew = kind == CELL_SKEWED ? 0.2 * width : 0;
    width = kind == CELL_OPEN ? 0 : width;
    struct vector basis[3] = {
        {width, 0, -0.3 * skew}, {skew, 1.1 * width, 0}, {-skew, 0.7 * skew, 0.9 * width}};
    struct cell cell;
    if (!cell_set(&cell, basis, (struct vector){3.1, -70.2, 11.3}))
        die("%s", failure);
    return cell;
}

void report(const char *name, double value)
{
    int i = 0;
    while (i < figure_count && strcmp(names[i], name) != 0)
        i++;
    if (i == MOST_FIGURES)
        die("too many figures");
    figure_count += i == figure_count;
    names[i] = name;
    figures[i] = fmax(figures[i], isnan(value) ? INFINITY : fabs(value));
}

void report_tensors(const char *name, const struct tensor *found, const struct tensor *expected)
{
    double size = 0;
    for (int i = 0; i < 9; i++)
        size = fmax(size, fabs(expected->at[i / 3][i % 3]));
    for (int i = 0; i < 9; i++)
        report(name, (found->at[i / 3][i % 3] - expected->at[i / 3][i % 3]) / size);
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    arguments = argv;
    lanes_keep_portable(option("portable", 0));
    if (!exchange_choose(option("exchange", EXCHANGE_AUTO), MPI_COMM_WORLD))
        die("%s", failure);

    const char *part = argc > 1 ? argv[1] : "";
    if (strcmp(part, "bonded") == 0)
        check_bonded();
    else if (strcmp(part, "constraints") == 0)
        check_constraints();
    else if (strcmp(part, "pme") == 0)
        check_pme();
    else
        die("usage: check-md-physics bonded|constraints|pme [NAME=NUMBER ...]");

    collective_reduce(figures, figure_count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < figure_count; i++)
        printf("%s %.3g\n", names[i], figures[i]);
    MPI_Finalize();
    return 0;
}
