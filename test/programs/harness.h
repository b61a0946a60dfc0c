/* The frame of a test program, and the one header that most need.
 *
 * A program runs the cases that its first argument names. A failed check aborts the job. At the end
 * rank 0 prints the tally, which the suite compares with the library's report. */
#ifndef HARNESS_H
#define HARNESS_H

#include "../../src/shim/fortran_handles.h"
#include "rma.h"

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_PARTITIONS 1
#endif

/* The case's own argument, or "". */
static const char *argument = "";

static inline long numeric_argument(void)
{
    return strtol(argument, NULL, 10);
}

static inline void join_world(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MAX_RANKS)
        CHECK(!"too many ranks");
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

/* A bit for each case of this run in which this rank made no check. */
static long unchecked_cases;

static inline void print_tally(void)
{
    long mine[3 + MAX_RANKS] = {tally.checks, tally.windows, unchecked_cases};
    long all[MAX_RANKS][3 + MAX_RANKS];
    for (int target = 0; target < size; target++)
        mine[3 + target] = tally.operations[target];
    MPI_Gather(mine, LENGTH(mine), MPI_LONG, all, LENGTH(mine), MPI_LONG, 0, MPI_COMM_WORLD);
    if (rank != 0)
        return;

    /* One write, so that no other output lands inside the line. */
    static char line[MAX_RANKS * MAX_RANKS * 24];
    char *end = line;
    long checks = 0, windows = 0, unchecked = unchecked_cases;
    for (int origin = 0; origin < size; origin++) {
        checks += all[origin][0];
        windows += all[origin][1];
        unchecked &= all[origin][2];
        for (int target = 0; target < size; target++)
            end += sprintf(end, "%s%ld",
                           target   ? ", "
                           : origin ? "], ["
                                    : "[",
                           all[origin][3 + target]);
    }
    dprintf(STDOUT_FILENO,
            "tally {\"checks\": %ld, \"unchecked_cases\": %ld, \"windows\": %ld, "
            "\"operations\": [%s]]}\n",
            checks, unchecked, windows, line);
}

struct test_case {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define CASE(function) {#function, function}
/* clang-format on */

/* The whole of main(), given the rows of the table of cases. */
#define RUN_CASES(thread_level, ...)                                                               \
    run_case(argc, argv, thread_level, (const struct test_case[]){__VA_ARGS__, {NULL, NULL}})

static inline const struct test_case *find_case(const struct test_case *cases, const char *name)
{
    while (cases->name && strcmp(cases->name, name) != 0)
        cases++;
    return cases->name ? cases : NULL;
}

static inline int run_case(int argc, char **argv, int thread_level, const struct test_case *cases)
{
    enum { MOST = 32 };
    const struct test_case *chosen[MOST];
    int count = 0;
    bool known = argc > 1;
    for (char *names = known ? argv[1] : NULL; known && names; count++)
        known = count < MOST && (chosen[count] = find_case(cases, strsep(&names, ",")));
    if (!known) {
        fprintf(stderr, "usage: %s CASE[,CASE...] [ARGUMENT]\n", argv[0]);
        return 2;
    }
    if (argc > 2)
        argument = argv[2];

    int provided = MPI_THREAD_SINGLE;
    if (thread_level == MPI_THREAD_SINGLE)
        MPI_Init(&argc, &argv);
    else
        MPI_Init_thread(&argc, &argv, thread_level, &provided);
    join_world();
    if (provided < thread_level)
        CHECK(!"thread level not provided");
    for (int i = 0; i < count; i++) {
        if (i > 0)
            barrier();
        /* For the report of a job that hangs. */
        if (count > 1 && rank == 0)
            dprintf(STDOUT_FILENO, "case %s\n", chosen[i]->name);
        describe("%s", "");
        long checks_before = tally.checks;
        chosen[i]->run();
        unchecked_cases |= (long)(tally.checks == checks_before) << i;
    }
    print_tally();
    MPI_Finalize();
    return 0;
}

/* Or a later one. A build for the standard ABI learns that only when it runs. */
static inline bool is_mpich_5(void)
{
    static const char label[] = "MPICH Version:";
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &(int){0});
    return strncmp(text, label, strlen(label)) == 0 && strtol(text + strlen(label), NULL, 10) >= 5;
}

static inline bool is_intel_mpi(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &(int){0});
    return strstr(text, "Intel");
}

/* Intel MPI's ABI library crashes on a handle that it has turned into an integer and back. */
static inline bool converts_handles(void)
{
#if MPI_ABI_VERSION > 0
    return !is_intel_mpi();
#else
    return true;
#endif
}

#endif
