#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks.h"

static const struct {
    const char *name;
    int fallback, least, most;
    const char *help;
} numbers[NUMBER_COUNT] = {
    [SAMPLE_MS] = {"sample-ms", 50, 1, 600000, "time given to each latency or bandwidth figure"},
    [BUSY_MS] = {"busy-ms", 100, 1, 600000, "busy-target, overlap: how long a rank computes"},
    [WORK_MS] = {"work-ms", 1000, 1, 600000, "get-compute-update, overlap: computing per rank"},
    [TASK_MS] = {"task-ms", 10, 1, 600000, "get-compute-update, overlap: length of a task"},
    [BLOCK_KIB] = {"block-kib", 256, 1, 1 << 20, "get-compute-update: size of a block"},
    [MESSAGE_KIB] = {"message-kib", 1024, 1, 1 << 16, "overlap: size of a message"},
    [ACCUMULATE_MIB] = {"accumulate-mib", 256, 1, 1024, "priority: size of the accumulate"},
    [ITERATIONS] = {"iterations", 10, 1, 100000, "patterns: rounds of each"},
    [CORES] = {"cores", 0, 1, 1 << 24, "get-compute-update: cores paid for (default: the ranks)"},
    [RANKS] = {"ranks", 0, 2, 1000000, "the size that the job must have (compare's default: 2)"},
    [NODES] = {"nodes", 0, 1, 1000000, "simulated nodes (default: one, then two)"},
    [TIMEOUT] = {"timeout", 60, 1, 86400, "seconds that one launch may take"},
};

static const char *const flavour_names[] = {"allocate", "create"};

/* getopt_long's codes, clear of every character. */
enum { JSON = 256, TSV, WINDOW, PATTERN, HOSTS, HELP, VERSION, FIRST_NUMBER };

static void print_numbers(enum number first, enum number end)
{
    for (enum number i = first; i < end; i++) {
        printf("  --%s N%*s%s", numbers[i].name, 16 - (int)strlen(numbers[i].name), "",
               numbers[i].help);
        if (numbers[i].fallback)
            printf(" (default: %d)", numbers[i].fallback);
        putchar('\n');
    }
}

void options_print_help(void)
{
    puts("usage: wraith-bench compare [OPTIONS] [BENCHMARK...]\n"
         "       wraith-run -n N wraith-bench [OPTIONS] [BENCHMARK...]\n\n"
         "Measures RMA and overlap in MPI, and checks the data that they move. 'compare'\n"
         "launches plain MPI, MPICH's progress thread and Wraith, and prints them side by side.\n\n"
         "Benchmarks (default: all of these):");
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        if (i == DEFAULT_BENCHMARK_COUNT)
            puts("\nBenchmarks that run only when named:");
        printf("  %-20s%s\n", benchmarks[i].name, benchmarks[i].help);
    }
    puts("\nOptions:\n"
         "  --json, --tsv       print JSON or tab-separated values, not a table\n"
         "  --window KIND       how windows are made: allocate (default) or create");
    fputs("  --pattern NAME      patterns: only one of", stdout);
    for (int i = 0; i < PATTERN_COUNT; i++)
        printf(" %s%c", patterns[i].name, i + 1 < PATTERN_COUNT ? ',' : '\n');
    print_numbers(0, NODES);
    puts("  -h, --help          print this text\n"
         "  --version           print the version\n\n"
         "Options of compare:");
    print_numbers(NODES, NUMBER_COUNT);
    puts("  --hosts A,B,...     use these hosts, not simulated nodes");
}

__attribute__((format(printf, 2, 3))) static bool reject(struct options *options,
                                                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options->error, sizeof options->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool set_number(struct options *options, enum number which, const char *text)
{
    if (which >= NODES && options->action != ACTION_COMPARE)
        return reject(options, "--%s belongs to 'wraith-bench compare'", numbers[which].name);
    char *end;
    long value = strtol(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < numbers[which].least ||
        value > numbers[which].most)
        return reject(options, "--%s must be a whole number from %d to %d, not '%s'",
                      numbers[which].name, numbers[which].least, numbers[which].most, text);
    options->number[which] = (int)value;
    return true;
}

static bool set_flavour(struct options *options, const char *name)
{
    for (enum flavour flavour = FLAVOUR_ALLOCATE; flavour <= FLAVOUR_CREATE; flavour++) {
        if (strcmp(name, flavour_names[flavour]) == 0) {
            options->flavour = flavour;
            return true;
        }
    }
    return reject(options, "--window must be allocate or create, not '%s'", name);
}

static bool set_pattern(struct options *options, const char *name)
{
    for (int i = 0; i < PATTERN_COUNT; i++) {
        if (strcmp(name, patterns[i].name) == 0) {
            options->pattern = &patterns[i];
            return true;
        }
    }
    return reject(options, "unknown pattern '%s'", name);
}

static bool select_benchmark(struct options *options, const char *name)
{
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        if (strcmp(name, benchmarks[i].name) == 0) {
            options->selected |= 1u << i;
            return true;
        }
    }
    if (strcmp(name, "compare") == 0)
        return reject(options, "'compare' must be the first argument");
    return reject(options, "unknown benchmark '%s'", name);
}

/* `word` is the argument in which getopt_long found `code`. */
static bool set_option(struct options *options, int code, const char *word)
{
    switch (code) {
    case 1:
        return select_benchmark(options, optarg);
    case JSON:
    case TSV:
        options->format = code == JSON ? FORMAT_JSON : FORMAT_TSV;
        return true;
    case WINDOW:
        return set_flavour(options, optarg);
    case PATTERN:
        return set_pattern(options, optarg);
    case HOSTS:
        options->hosts = optarg;
        return options->action == ACTION_COMPARE ||
               reject(options, "--hosts belongs to 'wraith-bench compare'");
    case ':':
        return reject(options, "%s needs a value", word);
    case '?':
        return reject(options, "unknown option '%s'", word);
    default:
        return set_number(options, code - FIRST_NUMBER, optarg);
    }
}

bool options_parse(struct options *options, int argc, char **argv)
{
    struct option known[FIRST_NUMBER - JSON + NUMBER_COUNT + 1] = {
        {"json", no_argument, NULL, JSON},
        {"tsv", no_argument, NULL, TSV},
        {"window", required_argument, NULL, WINDOW},
        {"hosts", required_argument, NULL, HOSTS},
        {"help", no_argument, NULL, HELP},
        {"version", no_argument, NULL, VERSION},
        {"pattern", required_argument, NULL, PATTERN},
    };
    *options = (struct options){0};
    for (int i = 0; i < NUMBER_COUNT; i++) {
        known[FIRST_NUMBER - JSON + i] =
            (struct option){numbers[i].name, required_argument, NULL, FIRST_NUMBER + i};
        options->number[i] = numbers[i].fallback;
    }
    if (argc > 1 && strcmp(argv[1], "compare") == 0) {
        options->action = ACTION_COMPARE;
        options->number[RANKS] = 2;
        optind = 2;
    }

    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, "-:h", known, NULL);
        if (code == -1)
            break;
        if (code == 'h' || code == HELP || code == VERSION) {
            options->action = code == VERSION ? ACTION_VERSION : ACTION_HELP;
            return true;
        }
        if (!set_option(options, code, word))
            return false;
    }
    for (int i = optind; i < argc; i++)
        if (!select_benchmark(options, argv[i]))
            return false;

    if (options->hosts && options->number[NODES])
        return reject(options, "give --hosts or --nodes, not both");
    if (options->number[NODES] > options->number[RANKS])
        return reject(options, "%d nodes need at least as many ranks, but --ranks is %d",
                      options->number[NODES], options->number[RANKS]);
    if (!options->selected)
        options->selected = (1u << DEFAULT_BENCHMARK_COUNT) - 1;
    return true;
}

void options_forward(const struct options *options, struct words *words)
{
    words_add(words, "--window=%s", flavour_names[options->flavour]);
    if (options->pattern)
        words_add(words, "--pattern=%s", options->pattern->name);
    for (int i = 0; i < NODES; i++)
        if (options->number[i])
            words_add(words, "--%s=%d", numbers[i].name, options->number[i]);
    for (int i = 0; i < BENCHMARK_COUNT; i++)
        if (options->selected & 1u << i)
            words_add(words, "%s", benchmarks[i].name);
}
