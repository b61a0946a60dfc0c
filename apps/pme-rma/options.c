#include "options.h"
#include "namd_options.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/config/commands.h"
#include "md/config/keywords.h"
#include "md/output/file.h"
#include "md/setup/demo.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DEMO_ATOMS 12288
#define BENCH_REPEATS 100
#define MOST_THREADS 1024

void options_print_help(void)
{
    printf(
        "usage: wraith-md [OPTIONS] CONFIG...\n"
        "       wraith-md [OPTIONS] --tclmain SCRIPT [ARGUMENTS]\n"
        "       wraith-md --demo [ATOMS] [OPTIONS] [CONFIG]\n"
        "\n"
        "Runs molecular dynamics from a NAMD configuration. For N ranks, start it as\n"
        "`wraith-run -n N wraith-md ...`, or with mpiexec for plain MPI.\n"
        "\n"
        "  --demo [ATOMS]       a box of water with about ATOMS atoms (%d), which needs no files\n"
        "  --KEYWORD VALUE      overrides a keyword of the configuration, as in --cutoff 12\n"
        "  --COMMAND WORDS      runs set, source or one of NAMD's commands, as in --run 100\n"
        "  --tclmain SCRIPT     runs that script, with the words that follow in $argv\n"
        "  --steps N            the same as --numsteps N\n"
        "  --check              lists all that would stop the job, and takes no steps\n"
        "  --pme-bench [TIMES]  times PME alone, TIMES times (%d), instead of running\n"
        "\n"
        "  --threads N          OpenMP threads for each rank\n"
        "  --gpu CHOICE         auto, cuda, opencl or off: where short-range forces are computed\n"
        "  --exchange CHOICE    auto, mpi or wraith: standard RMA, or Wraith's extensions\n"
        "  --kernel NAME        auto, or a variant of the short-range kernel, such as reference\n"
        "  --no-balance         leaves the work where it is first placed\n"
        "  +pN, +devices LIST   as in NAMD: N cores for all ranks together; the GPUs to use\n"
        "\n"
        "  --keywords           lists the keywords and their defaults\n"
        "  --help, --version\n",
        DEMO_ATOMS, BENCH_REPEATS);
}

void options_print_keywords(void)
{
    static const char *const kinds[] = {
        [VALUE_SWITCH] = "on or off",
        [VALUE_INTEGER] = "whole number",
        [VALUE_STEP] = "whole number",
        [VALUE_NUMBER] = "number",
        [VALUE_POSITIVE] = "number above 0",
        [VALUE_NOT_NEGATIVE] = "number from 0",
        [VALUE_VECTOR] = "three numbers",
        [VALUE_SCRIPT] = "Tcl",
        [VALUE_SCRIPTS] = "Tcl or path; may be repeated",
        [VALUE_PATH] = "path",
        [VALUE_PATHS] = "path; may be repeated",
    };
    printf("%-24s %-28s %-8s %s\n", "keyword", "value", "default", "may change between runs");
    for (const struct keyword *keyword = keywords; keyword < keywords + keyword_count; keyword++)
        printf("%-24s %-28s %-8s %s\n", keyword->name,
               keyword->choices ? keyword->choices : kinds[keyword->kind],
               keyword->initial ? keyword->initial : "-", keyword->changeable ? "yes" : "no");
}

struct parser {
    char **next, **end;
    const char *name;     /* of the current option, without its dashes */
    const char *attached; /* a value given as --name=value, until it is taken */
    struct namd_options namd;
};

static const char *take_value(struct parser *parser)
{
    const char *value = parser->attached;
    parser->attached = NULL;
    if (!value && parser->next < parser->end && strncmp(*parser->next, "--", 2) != 0)
        value = *parser->next++;
    if (!value)
        fail("--%s needs a value.", parser->name);
    return value;
}

static bool take_count(struct parser *parser, long most, int *count)
{
    const char *value = take_value(parser);
    long number;
    if (!value)
        return false;
    if (!parse_whole(value, 1, most, &number))
        return fail("--%s takes a whole number from 1 to %ld, not '%s'.", parser->name, most,
                    value);
    *count = number;
    return true;
}

/* A word that follows is the count if it starts like a number and names no file. */
static bool take_optional_count(struct parser *parser, long most, int *count)
{
    const char *next = parser->next < parser->end ? *parser->next : "";
    double unused;
    bool given = parser->attached || parse_number(next, &unused) ||
                 (isdigit((unsigned char)next[0]) && access(next, F_OK) != 0);
    return !given || take_count(parser, most, count);
}

/* Returns the value's place among the choices, or -1. */
static int take_choice(struct parser *parser, const char *choices)
{
    const char *value = take_value(parser);
    int choice = value ? word_index(choices, value) : -1;
    if (value && choice < 0)
        fail("--%s is '%s', but must be one of: %s.", parser->name, value, choices);
    return choice;
}

static bool take_kernel(struct parser *parser, struct fixed_settings *fixed)
{
    const char *value = take_value(parser);
    return value && (snprintf(fixed->kernel, sizeof fixed->kernel, "%s", value) <
                         (int)sizeof fixed->kernel ||
                     fail("there is no kernel '%s'. See wraith-md-kernels --list.", value));
}

/* The program moves to the configuration's folder, but these paths start from where it began. */
static bool take_keyword(struct parser *parser, const char *name, struct config *config)
{
    const char *value = take_value(parser);
    if (!value)
        return false;
    int index = keyword_find(name);
    struct path path;
    if (index >= 0 && keywords[index].kind >= VALUE_PATH && value[0] && value[0] != '/') {
        char *folder = getcwd(NULL, 0);
        path = path_make("%s/%s", folder ? folder : ".", value);
        value = path.text;
        free(folder);
    }
    return config_set(config, name, value, FROM_COMMAND_LINE, "the command line");
}

static void add_piece(struct options *options, bool is_file, const char *text)
{
    options->pieces[options->piece_count++] = (struct piece){is_file, copy_string(text)};
    if (is_file && !options->script)
        options->script = text;
}

/* As in NAMD, the value is Tcl, and may be several words. */
static bool take_command(struct parser *parser, struct options *options)
{
    const char *value = take_value(parser);
    if (!value)
        return false;
    size_t size = strlen(parser->name) + strlen(value) + 2;
    char *command = allocate(size, 1);
    snprintf(command, size, "%s %s", parser->name, value);
    add_piece(options, false, command);
    free(command);
    return true;
}

static bool take_tcl_main(struct parser *parser, struct options *options)
{
    if (parser->next == parser->end)
        return fail("--tclmain needs a script.");
    add_piece(options, true, *parser->next);
    options->script = *parser->next;
    options->tcl_main = parser->next;
    options->argument_count = (int)(parser->end - parser->next) - 1;
    parser->next = parser->end;
    return true;
}

static bool parse_option(struct parser *parser, struct options *options, struct config *config)
{
    enum {
        DEMO,
        STEPS,
        CHECK,
        BENCH,
        THREADS,
        GPU,
        EXCHANGE,
        KERNEL,
        NO_BALANCE,
        TCL_MAIN,
        HELP,
        KEYWORDS,
        VERSION
    };
    static const char names[] = "demo steps check pme-bench threads gpu exchange kernel no-balance "
                                "tclmain help keywords version";
    struct fixed_settings *fixed = &config->settings.fixed;
    int choice, option = word_index(names, parser->name);
    switch (option) {
    case DEMO:
        config->demo_atoms = DEMO_ATOMS;
        return take_optional_count(parser, SYSTEM_MAX_ATOMS, &config->demo_atoms);
    case STEPS:
        return take_keyword(parser, "numsteps", config);
    case CHECK:
        options->task = TASK_CHECK;
        return true;
    case BENCH:
        options->task = TASK_PME_BENCH;
        return take_optional_count(parser, 1000000, &options->bench_repeats);
    case THREADS:
        return take_count(parser, MOST_THREADS, &fixed->threads);
    case GPU:
        fixed->gpu = choice = take_choice(parser, "auto cuda opencl off");
        return choice >= 0;
    case EXCHANGE:
        fixed->exchange = choice = take_choice(parser, "auto mpi wraith");
        return choice >= 0;
    case KERNEL:
        return take_kernel(parser, fixed);
    case NO_BALANCE:
        fixed->balance = false;
        return true;
    case TCL_MAIN:
        return take_tcl_main(parser, options);
    case HELP:
    case KEYWORDS:
    case VERSION:
        options->task = TASK_HELP + (option - HELP);
        return true;
    default:
        if (command_find(parser->name) || word_index("set source", parser->name) >= 0)
            return take_command(parser, options);
        return config_knows(parser->name) ? take_keyword(parser, parser->name, config)
                                          : keyword_fail_unknown("--", parser->name, names);
    }
}

static bool parse_word(struct parser *parser, struct options *options, struct config *config)
{
    const char *word = *parser->next++;
    if (strcmp(word, "-h") == 0)
        word = "--help";
    if (word[0] == '+')
        return namd_options_parse(word, &parser->next, parser->end, &parser->namd);
    if (word[0] != '-') {
        add_piece(options, true, word);
        return true;
    }
    if (word[1] != '-')
        return fail("unknown option '%s'. See wraith-md --help.", word);

    char *name = copy_string(word + 2), *equals = strchr(name, '=');
    if (equals)
        *equals = '\0';
    parser->name = name;
    parser->attached = equals ? equals + 1 : NULL;
    bool good = parse_option(parser, options, config) &&
                (!parser->attached || fail("--%s takes no value.", name));
    free(name);
    return good;
}

void options_announce_threads(int count, char **words)
{
    for (int i = 1; i < count && strcasecmp(words[i], "--tclmain") != 0; i++) {
        size_t length = strlen("--threads");
        if (strncasecmp(words[i], "--threads", length) != 0)
            continue;
        const char *rest = words[i] + length;
        const char *value = *rest == '=' ? rest + 1 : !*rest && i + 1 < count ? words[i + 1] : "";
        long threads;
        char text[24];
        if (parse_whole(value, 1, MOST_THREADS, &threads)) {
            snprintf(text, sizeof text, "%ld", threads);
            setenv("OMP_NUM_THREADS", text, true);
        }
    }
}

bool options_parse(int count, char **words, int ranks, struct options *options,
                   struct config *config)
{
    *options = (struct options){.pieces = allocate(count, sizeof *options->pieces),
                                .bench_repeats = BENCH_REPEATS};
    config->settings.fixed.balance = true;
    strcpy(config->settings.fixed.kernel, "auto");

    struct parser parser = {.next = words + 1, .end = words + count};
    while (parser.next < parser.end && options->task < TASK_HELP)
        if (!parse_word(&parser, options, config))
            return false;
    struct fixed_settings *fixed = &config->settings.fixed;
    if (fixed->threads == 0) {
        fixed->threads = namd_options_threads(&parser.namd, ranks);
        fixed->cap_threads = fixed->threads > 0;
    }
    if (config->demo_atoms)
        demo_configure(config, config->demo_atoms);
    return options->piece_count || config->demo_atoms || options->task >= TASK_HELP ||
           fail("name a NAMD configuration, or try --demo. See wraith-md --help.");
}

void options_free(struct options *options)
{
    for (int i = 0; i < options->piece_count; i++)
        free(options->pieces[i].text);
    free(options->pieces);
}
