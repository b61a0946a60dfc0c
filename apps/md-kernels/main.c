/* wraith-md-kernels: checks and times the short-range kernels, without MPI or input files. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "md/nonbonded/nonbonded.h"
#include "tasks.h"

static const char usage[] =
    "Usage: wraith-md-kernels [OPTION]...\n"
    "Checks and times wraith-md's short-range force kernels on made-up liquids.\n"
    "\n"
    "  --check            compare with the double-precision reference kernel (the default)\n"
    "  --bench            time on one core\n"
    "  --kernel NAME      only this CPU kernel, or none; by default all that can run here\n"
    "  --gpu cuda|opencl  also this back end; by default off\n"
    "  --sample NAME      only this sample, as the first column names it\n"
    "  --seed N           draw other samples\n"
    "  --list             print the CPU kernels that can run here, fastest first\n"
    "  --help             print this text\n"
    "\n"
    "The exit status is 1 if a check fails or a kernel cannot be had, and 2 for a wrong option.\n";

struct options {
    bool check, bench;
    const char *kernel, *gpu, *sample;
    uint64_t seed;
};

static _Noreturn void refuse(const char *problem, const char *word)
{
    fprintf(stderr, "wraith-md-kernels: %s \"%s\". See --help.\n", problem, word);
    exit(2);
}

static uint64_t parse_seed(const char *text)
{
    char *end;
    errno = 0;
    uint64_t seed = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno)
        refuse("--seed needs a whole number, not", text);
    return seed;
}

/* NULL for off. */
static const char *parse_gpu(const char *text)
{
    if (!strcmp(text, "cuda") || !strcmp(text, "opencl"))
        return text;
    if (strcmp(text, "off") != 0)
        refuse("--gpu takes cuda, opencl or off, not", text);
    return NULL;
}

static _Noreturn void list_kernels(void)
{
    for (int index = 0; nonbonded_available_kernel(index); index++)
        puts(nonbonded_available_kernel(index));
    exit(EXIT_SUCCESS);
}

static struct options parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"check", no_argument, NULL, 'c'},
        {"bench", no_argument, NULL, 'b'},
        {"kernel", required_argument, NULL, 'k'},
        {"gpu", required_argument, NULL, 'g'},
        {"seed", required_argument, NULL, 's'},
        {"list", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {"sample", required_argument, NULL, 'm'},
        {0},
    };
    struct options options = {.seed = 1};
    for (int letter; (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1;)
        switch (letter) {
        case 'c':
            options.check = true;
            break;
        case 'b':
            options.bench = true;
            break;
        case 'k':
            options.kernel = optarg;
            break;
        case 'g':
            options.gpu = parse_gpu(optarg);
            break;
        case 'm':
            options.sample = optarg;
            break;
        case 's':
            options.seed = parse_seed(optarg);
            break;
        case 'l':
            list_kernels();
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            refuse(letter == ':' ? "a value is missing after" : "unknown option", argv[optind - 1]);
        }
    if (optind < argc)
        refuse("unexpected argument", argv[optind]);
    return options;
}

int main(int argc, char **argv)
{
    struct options options = parse(argc, argv);
    struct request request = {.sample = options.sample, .seed = options.seed};
    const char *name;
    for (int index = 0; !options.kernel && (name = nonbonded_available_kernel(index)); index++)
        if (strcmp(name, "reference") != 0)
            request.names[request.count++] = name;
    if (options.kernel && strcmp(options.kernel, "none") != 0)
        request.names[request.count++] = options.kernel;
    if (options.gpu)
        request.names[request.count++] = options.gpu;

    enum outcome outcome = OUTCOME_PASSED;
    if (options.check || !options.bench)
        outcome = check_kernels(&request);
    if (options.bench && outcome == OUTCOME_PASSED)
        outcome = bench_kernels(&request);
    if (outcome == OUTCOME_NO_SUCH_SAMPLE)
        refuse("there is no sample", options.sample);
    return outcome == OUTCOME_PASSED ? EXIT_SUCCESS : EXIT_FAILURE;
}
