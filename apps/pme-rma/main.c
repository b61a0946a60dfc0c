/* wraith-md: molecular dynamics from NAMD's input files. */
#include "config.h"
#include "driver.h"
#include "namd_options.h"

#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/base/say.h"
#include "md/base/timer.h"
#include "md/output/file.h"
#include "md/output/progress.h"
#include "util/drain.h"

#include <signal.h>
#include <stdio.h>

enum { EXIT_FAILED = 1, EXIT_MISUSED = 2 };

static int perform(struct job *job, const struct options *options, struct config *config)
{
    double start = timer_now();
    int ranks;
    MPI_Comm_size(job->comm, &ranks);
    switch (options->task) {
    case TASK_HELP:
        options_print_help();
        break;
    case TASK_KEYWORDS:
        options_print_keywords();
        break;
    case TASK_VERSION:
        puts("wraith-md " PACKAGE_VERSION);
        break;
    default:
        say_info("wraith-md " PACKAGE_VERSION " on %d rank%s", ranks, ranks == 1 ? "" : "s");
        if (!driver_run(job, options, config))
            return EXIT_FAILED;
        progress_say_goodbye(timer_now() - start);
    }
    return file_flush(stdout, "the log") ? 0 : EXIT_FAILED;
}

static int lead(struct job *job, int argc, char **argv)
{
    struct config config;
    struct options options;
    int ranks;
    MPI_Comm_size(job->comm, &ranks);
    config_init(&config);
    int status = options_parse(argc, argv, ranks, &options, &config)
                     ? perform(job, &options, &config)
                     : EXIT_MISUSED;
    if (status != 0) {
        fflush(stdout);
        fprintf(stderr, "wraith-md: %s\n", failure);
        /* That was the first. */
        for (int i = 1; config.checking && i < config.problem_count; i++)
            fprintf(stderr, "wraith-md: %s\n", config.problems[i]);
    }
    job_command(job, &(struct command){COMMAND_QUIT, .count = status});
    options_free(&options);
    config_free(&config);
    return status;
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

static void abort_job(void)
{
    drain_standard_error();
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
}

int main(int argc, char **argv)
{
    int provided, rank;
    options_announce_threads(argc, argv);
    namd_options_select_devices(argc, argv);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    fatal_end_job = abort_job;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    collective_survey(MPI_COMM_WORLD);

    /* An MPI library may leave stdout unbuffered, and a line must reach the log in one piece. */
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOLBF, sizeof buffer);

    /* A write past `ulimit -f` must fail, not kill. The script's programs would inherit SIG_IGN. */
    signal(SIGXFSZ, do_nothing);

    struct job job = {.comm = MPI_COMM_WORLD};
    int status = rank == 0 ? lead(&job, argc, argv) : job_follow(&job);
    MPI_Finalize();
    return status;
}
