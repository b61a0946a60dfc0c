/* libFuzzer's entry into wraith-md's readers. FUZZ_TARGET names what the input stands for. The
 * other files of the system must be in the working directory, where test_md_fuzz.py puts them. */
#include "md_rules.h"
#include "md_words.h"

#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/output/log.h"
#include "md/output/stream.h"
#include "md/setup/load.h"
#include "md/topology/broadcast.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUZZED "fuzzed"

/* Keywords and their values in turn, up to a NULL. */
typedef const char *keyword_list[16];

static const struct target {
    const char *name;
    keyword_list keywords;
    bool (*interpret)(struct config *config, const uint8_t *data, size_t size);
} targets[] = {
    {"psf", .keywords = {"structure", FUZZED, "parameters", "small.prm", "colvars", "on"}},
    {"charmm", .keywords = {"parameters", FUZZED}},
    {"xplor",
     .keywords = {"parameters", FUZZED, "paraTypeCharmm", "off", "structure", "plain.psf"}},
    {"pdb", .keywords = {"parameters", "small.prm", "coordinates", FUZZED, "fixedAtoms", "on",
                         "constraints", "on", "conskcol", "B", "langevinCol", "O"}},
    {"xsc", .keywords = {"parameters", "small.prm", "extendedSystem", FUZZED, "wrapAll", "on",
                         "wrapNearest", "on"}},
    {"binary", .keywords = {"parameters", "small.prm", "binCoordinates", FUZZED, "binVelocities",
                            FUZZED, "extendedSystem", "small.xsc", "wrapAll", "on"}},
    {"pulls", .keywords = {"parameters", "small.prm", "SMD", "on", "SMDFile", FUZZED,
                           "constantForce", "on", "consForceFile", FUZZED, "colvars", "on"}},
    {"extra_bonds",
     .keywords = {"parameters", "small.prm", "extraBonds", "on", "extraBondsFile", FUZZED}},
    {"lone_pairs", .keywords = {"structure", FUZZED, "parameters", "sites.prm", "coordinates",
                                "sites.pdb", "waterModel", "tip4", "rigidBonds", "all"}},
    {"parmfile", .keywords = {"amber", "on", "parmfile", FUZZED, "ambercoor", "small.rst7",
                              "waterModel", "tip4", "rigidBonds", "water"}},
    {"ambercoor", .keywords = {"amber", "on", "parmfile", "small.parm7", "ambercoor", FUZZED,
                               "waterModel", "tip4", "rigidBonds", "all"}},
    {"gzip", .keywords = {"parameters", FUZZED}},
    {"keywords", {"parameters", "small.prm"}, words_set_keywords},
    {"script", {"parameters", "small.prm"}, words_run_script},
};

static const struct target *target;
static int fuzzed_file;

static void set_all(struct config *config, const char *const *words, enum authority authority)
{
    for (; *words; words += 2)
        REQUIRE(config_set(config, words[0], words[1], authority, "the fuzzer"));
}

/* The input's size chooses among the rules, so that every input is still a file as it stands. */
static void configure(struct config *config, size_t size)
{
    static const keyword_list common[] = {
        {"paraTypeCharmm", "on", "cutoff", "12", "switchdist", "10", "temperature", "0", "seed",
         "1", "outputName", "out"},
        {"PMEGridSpacing", "1", "SMDk", "1", "SMDVel", "0", "SMDDir", "1 1 0"},
    };
    static const char *const exclude[] = {"scaled1-4", "1-4", "1-3", "1-2", "none"};
    static const char *const rigid[] = {"all", "water", "none"};
    config_init(config);
    set_all(config, common[0], FROM_DEMO);
    set_all(config, common[1], FROM_DEMO);
    set_all(config, (keyword_list){"exclude", exclude[size % 5], "rigidBonds", rigid[size % 3]},
            FROM_DEMO);
    set_all(config, target->keywords, FROM_SCRIPT);
    if (config->amber)
        set_all(config, (keyword_list){"readexclusions", size % 2 ? "yes" : "no", "colvars", "on"},
                FROM_DEMO);
    else
        set_all(config, (keyword_list){"structure", "small.psf", "coordinates", "small.pdb"},
                FROM_DEMO);
    if (config->extended_system && size % 2)
        set_all(config, (keyword_list){"PME", "on"}, FROM_SCRIPT);
}

static void fetch(void *source, enum atom_field field, int first, int count, double *values)
{
    (void)field;
    source_read(source, first, count, values);
}

static void check_values(void *file, int first, int count, double *values)
{
    (void)file, (void)first;
    rules_check_finite(values, 3 * count);
}

/* Reads the values again and wraps them, as for a frame. */
static bool pass_through(struct source *source, enum atom_field field, const struct config *config,
                         const struct system *system)
{
    if (!source)
        return false;
    struct stream stream;
    stream_init(&stream, system, true);
    stream_atoms(&stream, &(struct atom_reader){fetch, source}, field, &config->cell,
                 &config->output.wrap, (struct sink){check_values, NULL});
    stream_free(&stream);
    source_close(source);
    return true;
}

static bool load(struct config *config)
{
    if (!config_validate(config))
        return false;
    rules_check_settings(config);
    struct system system;
    bool good = load_system(config, &system);
    if (good) {
        rules_check_system(&system);
        log_describe(&system, &config->settings, &config->cell);
        int count = system.atom_count;
        good = pass_through(load_positions(config, count), FIELD_POSITION, config, &system) &&
               (config->velocity_source == VELOCITIES_DRAWN ||
                pass_through(load_velocities(config, count), FIELD_VELOCITY, config, &system));
    }
    system_free(&system);
    return good;
}

int LLVMFuzzerInitialize(int *count, char ***words)
{
    (void)count, (void)words;
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < sizeof targets / sizeof *targets; i++)
        if (strcmp(name, targets[i].name) == 0)
            target = &targets[i];
    if (!target)
        die("FUZZ_TARGET must name one of the targets in %s.", __FILE__);
    fuzzed_file = open(FUZZED, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(fuzzed_file >= 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(pwrite(fuzzed_file, data, size, 0) == (ssize_t)size);
    REQUIRE(ftruncate(fuzzed_file, size) == 0);
    struct config config;
    configure(&config, size);
    failure[0] = '\0';
    bool good = (!target->interpret || target->interpret(&config, data, size)) && load(&config);
    REQUIRE(good || failure[0]);
    puts(good ? "accepted" : failure);
    config_free(&config);
    return 0;
}
