/* wraith-ga-tensor: a coupled-cluster tensor contraction on Global Arrays. */
#include "config.h"

#include <err.h>
#include <ga.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>

#include "dump.h"
#include "failure.h"
#include "progress.h"
#include "results.h"
#include "runtime.h"
#include "verify.h"

enum { STATUS_OK, STATUS_FAILED, STATUS_USAGE };

static const double GIB = 1 << 30;

static bool make_plan(struct plan *plan, const struct options *options)
{
    struct expression expression;
    struct tiling tiling;
    if (!expression_parse(&expression, options->expression))
        return false;
    tiling_init(&tiling, &expression, options->occupied, options->virtual, options->tile);
    plan_init(plan, &expression, &tiling);
    return true;
}

static bool check_size(const struct plan *plan, const struct options *options,
                       const struct machine *machine)
{
    double bytes = 0;
    for (int name = 0; name < TENSOR_COUNT; name++) {
        const struct indices *indices = &plan->expression.of[name];
        double tile_bytes = sizeof(double) * box_real_volume(&plan->tiling.largest, indices);
        if (tile_bytes > INT_MAX)
            return fail("a tile of %.3g GiB is beyond ARMCI's limit of 2 GiB. Use a smaller --tile",
                        tile_bytes / GIB);
        bytes += sizeof(double) * box_real_volume(&plan->tiling.whole, indices);
    }
    bytes = bytes / machine->ranks + contract_buffer_bytes(plan, options);
    if (bytes > machine->bytes_per_rank)
        return fail("each rank needs %.3g GiB of memory, but %.3g GiB is available to it. Use more "
                    "nodes, or a smaller --occupied or --virtual",
                    bytes / GIB, machine->bytes_per_rank / GIB);
    double terms = box_real_volume(&plan->tiling.whole, &plan->tasks);
    return terms < 0x1p63 ||
           fail("%.3g terms are too many to count. Use a smaller --occupied or --virtual", terms);
}

static int complain(int status)
{
    if (GA_Nodeid() == 0)
        warnx("%s.%s", failure, status == STATUS_USAGE ? " See wraith-ga-tensor --help." : "");
    return status;
}

static int measure(const struct options *options)
{
    struct plan plan;
    if (!make_plan(&plan, options))
        return complain(STATUS_USAGE);
    struct machine machine = machine_survey();
    if (options->cores)
        machine.cores = options->cores;
    if (!check_size(&plan, options, &machine))
        return complain(STATUS_FAILED);

    bool speaker = GA_Nodeid() == 0;
    if (speaker && (options->progress || progress_has_terminal()))
        progress_enable();
    struct tensor tensors[TENSOR_COUNT];
    for (int name = 0; name < TENSOR_COUNT; name++)
        tensor_create(&tensors[name], &plan, name);
    struct totals totals = contract(&plan, tensors, options);

    bool correct = !options->verify || verify(&plan, &tensors[TENSOR_C]);
    if (speaker)
        results_print(options, &plan, &machine, &totals, correct);
    bool dumped = !speaker || !options->dump || dump(tensors, options->dump);
    GA_Sync();
    for (int name = TENSOR_COUNT - 1; name >= 0; name--)
        GA_Destroy(tensors[name].array);
    if (!correct)
        fail("the result differs from an independent computation");
    return correct && dumped ? STATUS_OK : complain(STATUS_FAILED);
}

static int act(const struct options *options)
{
    if (options->action == ACTION_CONTRACT)
        return measure(options);
    if (GA_Nodeid() == 0 && options->action == ACTION_HELP)
        options_print_help();
    else if (GA_Nodeid() == 0)
        puts("wraith-ga-tensor " PACKAGE_VERSION);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    /* warnx writes a line in pieces, which a launcher may mix with other output. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    machine_note_cpus();
    runtime_prepare();
    /* Even to refuse, a job goes through MPI: one rank speaks, and none is left waiting. */
    MPI_Init(&argc, &argv);
    GA_Initialize();
    struct options options;
    int status = options_parse(&options, argc, argv) ? act(&options) : complain(STATUS_USAGE);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fail("cannot write the output");
        status = complain(STATUS_FAILED);
    }
    GA_Terminate();
    MPI_Finalize();
    return status;
}
