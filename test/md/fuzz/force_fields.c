/* libFuzzer's entry into the readers of extra bonds, lone pairs and Amber's files. FUZZ_TARGET
 * names what the input stands for. The other files must be in the working directory. */
#include "../../fuzz/md_rules.h"

#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/setup/load.h"
#include "md/topology/broadcast.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUZZED "fuzzed"

/* Keywords and their values in turn, up to a NULL. */
static const struct target {
    const char *name, *keywords[12];
} targets[] = {
    {"extra_bonds",
     {"structure", "small.psf", "parameters", "small.prm", "coordinates", "small.pdb", "extraBonds",
      "on", "extraBondsFile", FUZZED}},
    {"lone_pairs", {"structure", FUZZED, "parameters", "sites.prm", "coordinates", "sites.pdb"}},
    {"parmfile", {"amber", "on", "parmfile", FUZZED, "ambercoor", "small.rst7"}},
    {"ambercoor", {"amber", "on", "parmfile", "small.parm7", "ambercoor", FUZZED}},
};

static const struct target *target;

/* The input's size chooses among the rules, so that every input is still a file as it stands. */
static void configure(struct config *config, size_t size)
{
    const char *const common[] = {"paraTypeCharmm",
                                  "on",
                                  "cutoff",
                                  "12",
                                  "switching",
                                  "off",
                                  "temperature",
                                  "0",
                                  "outputName",
                                  "out",
                                  "waterModel",
                                  "tip4",
                                  "exclude",
                                  size % 5 ? "scaled1-4" : "none",
                                  "rigidBonds",
                                  size % 3 ? "all" : "water",
                                  "readexclusions",
                                  size % 2 ? "yes" : "no",
                                  NULL};
    config_init(config);
    for (int list = 0; list < 2; list++)
        for (const char *const *words = list ? target->keywords : common; *words; words += 2)
            REQUIRE(config_set(config, words[0], words[1], FROM_SCRIPT, "the fuzzer"));
}

static bool is_follower(const struct system *system, int place)
{
    int group = system->group_of[system->group_atoms[place]];
    return place > system->group_first[group] ||
           system->flags[system->group_atoms[place]] & ATOM_FOLLOWER;
}

/* Each host is at its offset, and no migration group starts on the way there. */
static void check_lone_pairs(const struct system *system)
{
    for (int place = 0; place < system->atom_count; place++) {
        int atom = system->group_atoms[place];
        REQUIRE((system->mass[atom] == 0) == !!(system->flags[atom] & ATOM_LONE_PAIR));
        if (system->mass[atom] > 0)
            continue;
        const struct lone_pair *pair = &system->lone_pairs[system->lone_pair_of[atom]];
        REQUIRE(pair->atom == atom && is_follower(system, place));
        rules_check_finite(pair->local, 3);
        for (int i = 0; i < 3; i++) {
            int host = place + pair->offsets[i];
            REQUIRE(system->group_atoms[host] == pair->hosts[i] &&
                    system->mass[pair->hosts[i]] > 0);
            for (int n = 0; n < abs(pair->offsets[i]); n++)
                REQUIRE(is_follower(system, (host > place ? host : place) - n));
        }
    }
}

static void check_extra_terms(const struct system *system)
{
    for (int t = 0; t < system->extra_count; t++) {
        const struct extra_term *term = &system->extra_terms[t];
        REQUIRE(isfinite(term->k + term->lower + term->upper) && term->lower <= term->upper);
        for (int i = 0; i < term->width; i++) {
            int number = system->extra_atom_of[term->atoms[i]];
            REQUIRE(number >= 0 && number < system->extra_atom_count);
        }
    }
}

/* The common rules know neither massless atoms nor types of 1-4 pairs, so those are checked here
 * and then taken out. */
static void check_system(struct system *system)
{
    check_lone_pairs(system);
    check_extra_terms(system);
    for (int t = 0; system->pair_scales && t < system->pairs_14.count; t++) {
        int32_t *type = &system->pairs_14.records[3 * t + 2];
        REQUIRE(*type >= 0 && *type < system->pair_scale_count);
        REQUIRE(isfinite(system->pair_scales[*type].coulomb + system->pair_scales[*type].lj));
        *type = 0;
    }
    for (int i = 0; i < system->lone_pair_count; i++)
        system->mass[system->lone_pairs[i].atom] = 1;
    rules_check_system(system);
}

static bool load(struct config *config)
{
    struct system system = {0};
    struct source *positions = NULL;
    if (config_validate(config) && load_system(config, &system)) {
        check_system(&system);
        positions = load_positions(config, system.atom_count);
    }
    bool good = positions;
    source_close(positions);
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
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fopen(FUZZED, "we");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    struct config config;
    configure(&config, size);
    failure[0] = '\0';
    bool good = load(&config);
    REQUIRE(good || failure[0]);
    puts(good ? "accepted" : failure);
    config_free(&config);
    return 0;
}
