/* wraith-bench: measures MPI one-sided communication. */
#include "config.h"

#include <err.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "compare.h"
#include "options.h"

/* Whether a launcher started several of us, which has to be known before MPI_Init. */
static bool one_of_many(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size)
        size = getenv("PMI_SIZE");
    return size && strtol(size, NULL, 10) > 1;
}

/* Answers a command line that asks for no measurement, and returns the exit status. */
static int answer(const struct options *options, bool valid, bool speak)
{
    if (!valid || options->action == ACTION_COMPARE) {
        if (speak)
            warnx("%s. See wraith-bench --help.",
                  valid ? "compare starts its own jobs, so run it without a launcher"
                        : options->error);
        return 2;
    }
    if (speak && options->action == ACTION_HELP)
        options_print_help();
    else if (speak)
        puts("wraith-bench " PACKAGE_VERSION);
    return 0;
}

static int flush_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    warnx("cannot write the output.");
    return 1;
}

int main(int argc, char **argv)
{
    /* warnx writes a line in pieces, which a launcher may mix with other output. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    struct options options;
    bool valid = options_parse(&options, argc, argv);
    bool measuring = valid && options.action == ACTION_MEASURE;
    if (!measuring && !one_of_many()) {
        bool comparing = valid && options.action == ACTION_COMPARE;
        return flush_output(comparing ? compare_run(&options) : answer(&options, valid, true));
    }

    /* Even to refuse, a job goes through MPI: one rank speaks, and none is left waiting. */
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = measuring ? benchmarks_run(&options) : answer(&options, valid, rank == 0);
    status = flush_output(status);
    MPI_Finalize();
    return status;
}
