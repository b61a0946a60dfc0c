#include "benchmarks.h"

#include <err.h>
#include <mpi.h>
#include <stdio.h>

const struct benchmark benchmarks[BENCHMARK_COUNT] = {
    {"latency", bench_latency, "small operations on a target that waits inside MPI"},
    {"bandwidth", bench_bandwidth, "large operations on a target that waits inside MPI"},
    {"busy-target", bench_busy_target, "small operations on a target that computes"},
    {"get-compute-update", bench_get_compute_update, "the inner loop of Global Arrays programs"},
    {"window-cost", bench_window_cost, "making, using and freeing a window"},
    {"point-to-point", bench_point_to_point, "send and receive, which Wraith should not slow"},
    {"overlap", bench_overlap, "messages, collectives and puts while their rank computes"},
    {IDLE_TARGET, bench_idle_target, "82 patterns on a target that waits inside MPI"},
    {"ping-pong", bench_ping_pong, "counted writes beside put, flush and flag"},
    {"message-rate", bench_message_rate, "10,000 accumulates of 8 bytes and a flush"},
    {"large-transfer", bench_large_transfer, "puts and gets of 1 MiB beside send and memcpy"},
    {"priority", bench_priority, "a fetch-and-op behind a very large accumulate"},
    {"hot-target", bench_hot_target, "half of the ranks accumulate into one"},
    {"patterns", bench_patterns, "fixed traffic among all ranks, for counting messages"},
};

void bench_record(struct bench *bench, const char *name, const char *unit, double value)
{
    results_set(&bench->results, bench->name, name, unit, 0, value);
}

static void print(const struct bench *bench, bool correct)
{
    switch (bench->options->format) {
    case FORMAT_TABLE:
        printf("%d ranks\n", bench->size);
        results_print_table(&bench->results);
        break;
    case FORMAT_TSV:
        puts("benchmark\tcase\tunit\tvalue");
        results_print_tsv(&bench->results, "");
        break;
    case FORMAT_JSON:
        results_open_json(bench->size, correct);
        fputs("\"results\": ", stdout);
        results_print_json(&bench->results);
        puts("}");
        break;
    }
}

int benchmarks_run(const struct options *options)
{
    static const struct column column = {"value", "value"};
    struct bench bench = {.options = options, .results = {.columns = &column, .column_count = 1}};
    MPI_Comm_rank(MPI_COMM_WORLD, &bench.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &bench.size);
    if (bench.size < 2) {
        warnx("needs 2 ranks or more. Run 'wraith-bench compare' or "
              "'wraith-run -n 2 wraith-bench'.");
        return 2;
    }
    /* If the library failed to load, its ghosts are ranks, and plain MPI would take its name. */
    if (options->number[RANKS] && bench.size != options->number[RANKS]) {
        if (bench.rank == 0)
            warnx("the job has %d ranks, not %d. If it has too many, libwraith.so is not loaded.",
                  bench.size, options->number[RANKS]);
        return 2;
    }
    bench.target = bench.size - 1;

    bool correct = true;
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        if (!(options->selected & 1u << i))
            continue;
        bench.name = benchmarks[i].name;
        bench.correct = true;
        benchmarks[i].run(&bench);
        MPI_Allreduce(MPI_IN_PLACE, &bench.correct, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
        if (!bench.correct && bench.rank == 0)
            warnx("%s: the data came out wrong, so its figures mean nothing.", bench.name);
        correct &= bench.correct;
    }
    if (bench.rank == 0)
        print(&bench, correct);
    return correct ? 0 : 1;
}
