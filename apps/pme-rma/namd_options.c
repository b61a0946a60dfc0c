#include "namd_options.h"

#include "md/base/failure.h"
#include "md/config/keywords.h"
#include "md/io/word.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* These place threads and tune the network, which here is the launcher's affair. */
static const char idle_switches[] =
    "setcpuaffinity showcpuaffinity idlepoll netpoll isomalloc_sync ignoresharing auto-provision "
    "autoProvision oneWthPerCore oneWthPerPU oneWthPerSocket local quiet verbose mergegrids "
    "nomergegrids nostreaming CmiSleepOnIdle CmiSpinOnIdle";
static const char idle_options[] = "pemap commap excludecore pmepes pmedevice devicesperreplica";

static bool is_device_list(const char *list)
{
    return strcasecmp(list, "all") == 0 ||
           (isdigit((unsigned char)list[0]) && list[strspn(list, "0123456789,")] == '\0');
}

static bool parse_count(const char *word, const char *value, int *count)
{
    long number;
    if (!parse_whole(value, 1, INT_MAX, &number))
        return fail("%s takes a whole number from 1 on, not '%.80s'.", word, value);
    *count = number;
    return true;
}

bool namd_options_parse(const char *word, char ***next, char **end, struct namd_options *options)
{
    enum { CORES, THREADS, DEVICES, REPLICAS };
    const char *name = word + strspn(word, "+");
    if (word_index(idle_switches, name) >= 0)
        return true;
    if (starts_with(name, "ppn") && isdigit((unsigned char)name[3]))
        return parse_count("+ppn", name + 3, &options->threads);
    if (name[0] == 'p' && isdigit((unsigned char)name[1]))
        return parse_count("+p", name + 1, &options->cores);

    int option = word_index("p ppn devices replicas", name);
    if (option < 0 && word_index(idle_options, name) < 0)
        return fail("wraith-md does not know NAMD's option '%.80s'. See wraith-md --help.", word);
    if (*next == end)
        return fail("%s needs a value.", word);
    const char *value = *(*next)++;
    switch (option) {
    case CORES:
        return parse_count(word, value, &options->cores);
    case THREADS:
        return parse_count(word, value, &options->threads);
    case DEVICES:
        return is_device_list(value) ||
               fail("+devices takes numbers with commas between them, or all, not '%.80s'.", value);
    case REPLICAS:
        return strcmp(value, "1") == 0 || fail("`+replicas %.80s` asks for several copies of a "
                                               "simulation, which wraith-md does not support.",
                                               value);
    default:
        return true;
    }
}

int namd_options_threads(const struct namd_options *options, int ranks)
{
    if (!options->threads && !options->cores)
        return 0;
    int threads = options->threads ? options->threads : options->cores / ranks;
    return threads > 1 ? threads : 1;
}

/* NAMD counts among the devices that are visible already. */
static void print_device(FILE *list, const char *visible, long number)
{
    if (!visible) {
        fprintf(list, "%ld,", number);
        return;
    }
    for (; number > 0 && *visible; number--)
        visible += strcspn(visible, ",") + (strchr(visible, ',') != NULL);
    if (*visible)
        fprintf(list, "%.*s,", (int)strcspn(visible, ","), visible);
}

static void select_devices(const char *numbers)
{
    char *chosen = NULL;
    size_t length = 0;
    FILE *list = open_memstream(&chosen, &length);
    if (!list)
        return;
    for (char *rest; isdigit((unsigned char)*numbers); numbers = rest + (*rest == ','))
        print_device(list, getenv("CUDA_VISIBLE_DEVICES"), strtol(numbers, &rest, 10));
    if (fclose(list) == 0) {
        chosen[length ? length - 1 : 0] = '\0';
        setenv("CUDA_VISIBLE_DEVICES", chosen, true);
    }
    free(chosen);
}

void namd_options_select_devices(int count, char **words)
{
    for (int i = 1; i + 1 < count && strcasecmp(words[i], "--tclmain") != 0; i++)
        if (strcasecmp(words[i], "+devices") == 0 && isdigit((unsigned char)words[i + 1][0]))
            select_devices(words[i + 1]);
}
