#include "job/settings.h"

#include "util/base.h"
#include "util/log.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LARGEST_NUMBER = 1000000, MOST_EVENTS = 1000000000 };

struct settings settings = {
    .ghosts = 1,
    .doorbell = true,
    .combine = true,
    .progress_thread = true,
    .ranks_serve = true,
    .native_rma = true,
    .async = true,
    .trace_events = 500000,
    .start_time = -1,
};

/* Exactly one of the first four pointers is set. */
static const struct variable {
    const char *name;
    int *number;
    bool *flag;
    const char **text;
    int64_t *time;
    bool *is_set;
    bool is_large; /* a number that goes up to MOST_EVENTS */
} variables[] = {
    /* Casper's names come first, so that ours override them. */
    {"CSP_NG", .number = &settings.ghosts, .is_set = &settings.ghosts_is_set},
    {"CSP_ASYNC_CONFIG", .flag = &settings.async},
    {"WRAITH_GHOSTS", .number = &settings.ghosts, .is_set = &settings.ghosts_is_set},
    {"WRAITH_KEEP_RANKS", .flag = &settings.keep_ranks},
    {"WRAITH_LAUNCHER", .text = &settings.launcher},
    {"WRAITH_NODE_SIZE", .number = &settings.node_size},
    {"WRAITH_DISABLE", .flag = &settings.disable},
    {"WRAITH_VERBOSE", .flag = &settings.verbose},
    {"WRAITH_PROGRESS_THREAD", .flag = &settings.progress_thread,
     .is_set = &settings.progress_thread_is_set},
    {"WRAITH_RANKS_SERVE", .flag = &settings.ranks_serve},
    {"WRAITH_HOST_RMA", .flag = &settings.native_rma},
    {"WRAITH_SPIN", .flag = &settings.spin},
    {"WRAITH_DOORBELL", .flag = &settings.doorbell},
    {"WRAITH_INTERFACE", .text = &settings.interface},
    {"WRAITH_COMBINE", .flag = &settings.combine},
    {"WRAITH_REPORT", .text = &settings.report},
    {"WRAITH_SUMMARY", .text = &settings.summary},
    {"WRAITH_TRACE", .text = &settings.trace},
    {"WRAITH_TRACE_EVENTS", .number = &settings.trace_events, .is_large = true},
    {"WRAITH_STUCK_SECONDS", .time = &settings.stuck_time},
    {"WRAITH_START_SECONDS", .time = &settings.start_time},
};

/* A job script saved on Windows leaves a carriage return after each value. */
static char *trimmed_copy(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return memcpy(allocate_or_die(length + 1, 1), text, length);
}

static bool parse_number(const char *text, int most, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 0 || value > most)
        return false;
    *number = (int)value;
    return true;
}

/* Not with strtod, whose decimal point depends on the program's locale. */
static bool parse_seconds(const char *text, int64_t *time)
{
    static const char digits[] = "0123456789";
    size_t whole = strspn(text, digits);
    const char *fraction = text + whole + (text[whole] == '.');
    long seconds = whole ? strtol(text, NULL, 10) : 0;
    if (fraction[strspn(fraction, digits)] || (!whole && !*fraction) || seconds > LARGEST_NUMBER)
        return false;
    *time = seconds * SECOND;
    for (int64_t unit = SECOND / 10; *fraction; unit /= 10)
        *time += (*fraction++ - '0') * unit;
    return true;
}

static bool parse_flag(const char *text, bool *flag)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    }
    return false;
}

/* Returns NULL, or what the value should have been. */
static const char *assign(const struct variable *variable, const char *value)
{
    if (variable->is_large)
        return parse_number(value, MOST_EVENTS, variable->number)
                   ? NULL
                   : "a whole number from 0 to 1000000000";
    if (variable->number)
        return parse_number(value, LARGEST_NUMBER, variable->number)
                   ? NULL
                   : "a whole number from 0 to 1000000";
    if (variable->flag)
        return parse_flag(value, variable->flag) ? NULL : "1 or 0";
    if (variable->time)
        return parse_seconds(value, variable->time) ? NULL
                                                    : "a number of seconds from 0 to 1000000";
    *variable->text = trimmed_copy(value);
    return NULL;
}

const char *settings_read(void)
{
    static char problem[256];
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *raw = getenv(variables[i].name);
        char *value = trimmed_copy(raw ? raw : "");
        const char *expected = *value ? assign(&variables[i], value) : NULL;
        if (variables[i].is_set && *value)
            *variables[i].is_set = true;
        if (expected && !*problem)
            snprintf(problem, sizeof problem, "%s=%.100s makes no sense: give %s.",
                     variables[i].name, value, expected);
        free(value);
    }
    if (settings.keep_ranks && !settings.ghosts_is_set)
        settings.ghosts = 0;
    return *problem ? problem : NULL;
}

void settings_warn_of_unknown(void)
{
    for (char **entry = environ; *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        bool fine = strncasecmp(*entry, "WRAITH_", strlen("WRAITH_")) != 0 ||
                    strncmp(*entry, LAUNCH_VARIABLE "=", strlen(LAUNCH_VARIABLE "=")) == 0;
        for (size_t i = 0; i < COUNT_OF(variables) && !fine; i++)
            fine = strlen(variables[i].name) == length &&
                   strncmp(*entry, variables[i].name, length) == 0;
        if (!fine)
            log_message("ignoring %.*s, which is not a setting. WRAITH_VERBOSE=1 lists them.",
                        (int)length, *entry);
    }
}

void settings_print(void)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const struct variable *variable = &variables[i];
        if (strncmp(variable->name, "CSP_", 4) == 0 && !getenv(variable->name))
            continue;
        if (variable->text)
            log_message("%s=%s", variable->name, *variable->text ? *variable->text : "");
        else if (variable->time && *variable->time < 0)
            log_message("%s=", variable->name);
        else if (variable->time)
            log_message("%s=%g", variable->name, (double)*variable->time / SECOND);
        else
            log_message("%s=%d", variable->name,
                        variable->number ? *variable->number : *variable->flag);
    }
}
