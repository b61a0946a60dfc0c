#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"

/* The first is the default. The second permutes each tile of one operand. A task does tile^6 work
 * for tile^4 data, so the tile sets the share of communication as well as a task's length. */
static const struct preset {
    const char *name, *expression;
    int occupied, virtual, tile;
    const char *help;
} presets[] = {
    {"ccsd", "ijcd,cdab->ijab", 44, 76, 16, "short tasks, like CCSD"},
    {"triples", "ijcd,acbd->ijab", 92, 92, 48, "long tasks, like (T)"},
};

enum { PRESET_COUNT = sizeof presets / sizeof *presets, LARGEST_NUMBER = 1000000 };

/* getopt_long's codes, clear of every character. */
enum {
    PRESET = 256,
    OCCUPIED,
    VIRTUAL,
    TILE,
    VARIANT,
    SECONDS,
    CORES,
    VERIFY,
    DUMP,
    JSON,
    PROGRESS,
    VERSION,
};

static const struct option known[] = {
    {"preset", required_argument, NULL, PRESET},   {"occupied", required_argument, NULL, OCCUPIED},
    {"virtual", required_argument, NULL, VIRTUAL}, {"tile", required_argument, NULL, TILE},
    {"variant", required_argument, NULL, VARIANT}, {"seconds", required_argument, NULL, SECONDS},
    {"cores", required_argument, NULL, CORES},     {"verify", no_argument, NULL, VERIFY},
    {"dump", required_argument, NULL, DUMP},       {"json", no_argument, NULL, JSON},
    {"progress", no_argument, NULL, PROGRESS},     {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},       {0},
};

void options_print_help(void)
{
    puts("usage: wraith-run -n N [--plain] wraith-ga-tensor [OPTIONS] ['EXPRESSION']\n\n"
         "Contracts two tiled tensors in Global Arrays, as NWChem's coupled-cluster codes do, and\n"
         "reports where the time went. EXPRESSION is in einsum form, such as 'ijcd,cdab->ijab'.\n"
         "The letters i to p are occupied indices, and the others virtual.\n\n"
         "  --preset NAME       defaults for the expression and sizes (default: ccsd)\n"
         "  --occupied N        range of an occupied index\n"
         "  --virtual N         range of a virtual index\n"
         "  --tile N            length of a tile along each index\n"
         "  --variant NAME      blocking (default), or prefetch to get the next tiles early\n"
         "  --seconds S         draw tasks for this long, repeating the contraction if need be\n"
         "  --cores N           cores paid for (default: those of ranks and ghosts)\n"
         "  --verify            check the result; the exit status is 1 if it is wrong\n"
         "  --dump FOLDER       write the tensors there as a.npy, b.npy and c.npy\n"
         "  --json              print JSON, not a table\n"
         "  --progress          show the progress line even without a terminal\n"
         "  -h, --help          print this text\n"
         "  --version           print the version\n\n"
         "Presets:");
    for (const struct preset *p = presets; p < presets + PRESET_COUNT; p++)
        printf("  %-9s'%s' --occupied %d --virtual %d --tile %d: %s\n", p->name, p->expression,
               p->occupied, p->virtual, p->tile, p->help);
}

static bool set_number(int *number, const char *name, const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < 1 || value > LARGEST_NUMBER)
        return fail("--%s must be a whole number from 1 to %d, not '%s'", name, LARGEST_NUMBER,
                    text);
    *number = (int)value;
    return true;
}

static bool set_seconds(struct options *options, const char *text)
{
    char *end;
    options->seconds = strtod(text, &end);
    return (!*end && options->seconds > 0 && options->seconds <= LARGEST_NUMBER) ||
           fail("--seconds must be above 0 and at most %d, not '%s'", LARGEST_NUMBER, text);
}

static bool set_expression(struct options *options, const char *text)
{
    if (options->expression)
        return fail("give one expression, not both '%s' and '%s'", options->expression, text);
    options->expression = text;
    return true;
}

/* `word` is the argument in which getopt_long found `code`. */
static bool set_option(struct options *options, int code, const char *word)
{
    switch (code) {
    case 1:
        return set_expression(options, optarg);
    case OCCUPIED:
        return set_number(&options->occupied, "occupied", optarg);
    case VIRTUAL:
        return set_number(&options->virtual, "virtual", optarg);
    case TILE:
        return set_number(&options->tile, "tile", optarg);
    case CORES:
        return set_number(&options->cores, "cores", optarg);
    case SECONDS:
        return set_seconds(options, optarg);
    case VARIANT:
        options->prefetch = strcmp(optarg, "prefetch") == 0;
        return options->prefetch || strcmp(optarg, "blocking") == 0 ||
               fail("--variant must be blocking or prefetch, not '%s'", optarg);
    case DUMP:
        options->dump = optarg;
        return true;
    case VERIFY:
        options->verify = true;
        return true;
    case JSON:
        options->json = true;
        return true;
    case PROGRESS:
        options->progress = true;
        return true;
    case ':':
        return fail("%s needs a value", word);
    default:
        return fail("unknown option '%s'", word);
    }
}

static bool apply_preset(struct options *options, const char *name)
{
    for (const struct preset *preset = presets; preset < presets + PRESET_COUNT; preset++) {
        if (strcmp(name, preset->name) != 0)
            continue;
        options->expression = options->expression ? options->expression : preset->expression;
        options->occupied = options->occupied ? options->occupied : preset->occupied;
        options->virtual = options->virtual ? options->virtual : preset->virtual;
        options->tile = options->tile ? options->tile : preset->tile;
        return true;
    }
    return fail("--preset must be ccsd or triples, not '%s'", name);
}

bool options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){0};
    const char *preset = presets[0].name;
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, "-:h", known, NULL);
        if (code == -1)
            break;
        if (code == 'h' || code == VERSION) {
            options->action = code == VERSION ? ACTION_VERSION : ACTION_HELP;
            return true;
        }
        if (code == PRESET)
            preset = optarg;
        else if (!set_option(options, code, word))
            return false;
    }
    for (int i = optind; i < argc; i++)
        if (!set_expression(options, argv[i]))
            return false;
    if (options->seconds > 0 && (options->verify || options->dump))
        return fail("--seconds leaves no whole result for --verify or --dump");
    return apply_preset(options, preset);
}
