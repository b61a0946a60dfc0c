#include "md/config/configuration.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/config/keywords.h"
#include "md/config/units.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_vector(const char *value, double vector[3])
{
    char *copy = copy_string(value), *rest, *word = strtok_r(copy, " \t,{}", &rest);
    double parsed[3];
    int count = 0;
    for (; word && count < 3; count++) {
        if (!parse_number(word, &parsed[count]) || fabs(parsed[count]) > LARGEST_NUMBER)
            break;
        word = strtok_r(NULL, " \t,{}", &rest);
    }
    bool good = count == 3 && !word;
    if (good)
        memcpy(vector, parsed, sizeof parsed);
    free(copy);
    return good;
}

static void add_path(struct path_list *list, const char *path, const char *place)
{
    list->entries = reserve(list->entries, &list->capacity, list->count + 1, sizeof *list->entries);
    list->entries[list->count++] = (struct given){.value = copy_string(path), copy_string(place)};
}

static void replace_string(char **string, const char *value)
{
    free(*string);
    *string = copy_string(value);
}

static bool store(struct config *config, const struct keyword *keyword, const char *value,
                  const char *place)
{
    void *field = (char *)config + keyword->offset;
    const char *name = keyword->name;
    long whole;
    double number;
    switch (keyword->kind) {
    case VALUE_SWITCH:
        whole = word_index("off on no yes false true 0 1", value);
        if (whole < 0)
            return fail("%s must be on or off, not '%.80s'.", name, value);
        *(bool *)field = whole % 2;
        return true;
    case VALUE_INTEGER:
        if (!parse_whole(value, keyword->least, INT_MAX, &whole))
            return fail("%s must be a whole number from %d to %d, not '%.80s'.", name,
                        keyword->least, INT_MAX, value);
        *(int *)field = whole;
        return true;
    case VALUE_STEP:
        if (!parse_whole(value, 0, LONG_MAX, &whole))
            return fail("%s must be a whole number, 0 or more, not '%.80s'.", name, value);
        *(int64_t *)field = whole;
        return true;
    case VALUE_NUMBER:
    case VALUE_POSITIVE:
    case VALUE_NOT_NEGATIVE:
        if (!parse_number(value, &number))
            return fail("%s must be a number, not '%.80s'.", name, value);
        if (fabs(number) > LARGEST_NUMBER)
            return fail("%s %g is beyond the limit of %g.", name, number, LARGEST_NUMBER);
        if (keyword->kind == VALUE_POSITIVE && number <= 0)
            return fail("%s must be greater than 0, not %g.", name, number);
        if (keyword->kind == VALUE_NOT_NEGATIVE && number < 0)
            return fail("%s must be 0 or more, not %g.", name, number);
        *(double *)field = number;
        return true;
    case VALUE_VECTOR:
        return parse_vector(value, field) ||
               fail("%s must be three numbers up to %g, not '%.80s'.", name, LARGEST_NUMBER, value);
    case VALUE_CHOICE:
        whole = word_index(keyword->choices, value);
        if (whole < 0)
            return fail("%s is '%.80s', but must be one of: %s.", name, value, keyword->choices);
        *(int *)field = whole;
        return true;
    case VALUE_SCRIPT:
    case VALUE_PATH:
        replace_string(field, value);
        return true;
    case VALUE_SCRIPTS:
    case VALUE_PATHS:
        add_path(field, value, place);
        return true;
    }
    return false;
}

void config_init(struct config *config)
{
    *config = (struct config){.given = allocate(keyword_count, sizeof(struct given))};
    for (int i = 0; i < keyword_count; i++)
        if (keywords[i].initial)
            store(config, &keywords[i], keywords[i].initial, "");
}

static void free_paths(struct path_list *list)
{
    for (int i = 0; i < list->count; i++) {
        free(list->entries[i].value);
        free(list->entries[i].place);
    }
    free(list->entries);
}

void config_free(struct config *config)
{
    for (int i = 0; i < keyword_count; i++) {
        void *field = (char *)config + keywords[i].offset;
        if (keywords[i].kind == VALUE_PATH || keywords[i].kind == VALUE_SCRIPT)
            free(*(char **)field);
        if (keywords[i].kind == VALUE_PATHS || keywords[i].kind == VALUE_SCRIPTS)
            free_paths(field);
        free(config->given[i].value);
        free(config->given[i].place);
    }
    free(config->given);
    for (int i = 0; i < config->objection_count; i++) {
        free(config->objections[i].keyword);
        free(config->objections[i].message);
    }
    free(config->objections);
    for (int i = 0; i < config->problem_count; i++)
        free(config->problems[i]);
}

bool config_knows(const char *name)
{
    const char *off;
    return keyword_find(name) >= 0 || keyword_is_idle(name) || keyword_feature(name, &off);
}

static bool set_other(const char *name, const char *value)
{
    const char *off, *feature = keyword_feature(name, &off);
    if (feature && word_index(off, value) < 0)
        return fail("`%s %.80s` asks for %s, which wraith-md does not support.", name, value,
                    feature);
    return feature || keyword_is_idle(name) || keyword_fail_unknown("", name, "");
}

static bool set(struct config *config, const char *name, const char *value,
                enum authority authority, const char *place)
{
    int index = keyword_find(name);
    if (index < 0)
        return set_other(name, value);
    const struct keyword *keyword = &keywords[index];
    struct given *given = &config->given[index];
    if (!*value && keyword->kind != VALUE_SCRIPT)
        return fail("%s needs a value.", keyword->name);
    if (keyword->kind >= VALUE_PATH && strlen(value) >= PATH_MAX)
        return fail("the path for %s is longer than %d bytes.", keyword->name, PATH_MAX - 1);
    if (config->started && !keyword->changeable)
        return fail("%s cannot be changed after the first run, minimize, reinitvels or output "
                    "command. Set it before them.",
                    keyword->name);

    char converted[32];
    double number;
    if (units_convert(keyword->name, value, &number)) {
        snprintf(converted, sizeof converted, "%.15g", number);
        value = converted;
    }
    bool single = keyword->kind != VALUE_PATHS && keyword->kind != VALUE_SCRIPTS;
    if (single && !config->started && authority < given->authority)
        return true;
    if (!store(config, keyword, value, place))
        return false;
    if (single && !config->started && authority == given->authority &&
        strcmp(value, given->value) != 0)
        say_warning("%s: %s %s replaces %s from %s.", place, keyword->name, value, given->value,
                    given->place);
    given->authority = authority;
    replace_string(&given->value, value);
    replace_string(&given->place, place);
    return true;
}

static void withdraw_objection(struct config *config, const char *name)
{
    for (int i = 0; i < config->objection_count; i++) {
        struct objection *objection = &config->objections[i];
        if (strcasecmp(objection->keyword, name) != 0)
            continue;
        free(objection->keyword);
        free(objection->message);
        *objection = config->objections[--config->objection_count];
        return;
    }
}

bool config_set(struct config *config, const char *name, const char *value,
                enum authority authority, const char *place)
{
    withdraw_objection(config, name);
    if (set(config, name, value, authority, place))
        return true;
    const char *parent = config_knows(name) ? keyword_parent(name) : NULL;
    if (!parent || authority != FROM_SCRIPT || config_is_on(config, parent))
        return false;
    fail("%s: %s", place, failure);
    config->objections = reserve(config->objections, &config->objection_room,
                                 config->objection_count + 1, sizeof *config->objections);
    config->objections[config->objection_count++] =
        (struct objection){copy_string(name), copy_string(failure)};
    return true;
}

const struct given *config_given(const struct config *config, const char *name)
{
    static const struct given never;
    int index = keyword_find(name);
    return index < 0 ? &never : &config->given[index];
}

bool config_has(const struct config *config, const char *name)
{
    return config_given(config, name)->authority != FROM_NOWHERE;
}

const char *config_value(const struct config *config, const char *name)
{
    int index = keyword_find(name);
    if (index < 0)
        return NULL;
    return config->given[index].value ? config->given[index].value : keywords[index].initial;
}

bool config_is_on(const struct config *config, const char *name)
{
    const char *value = config_value(config, name);
    return value && word_index("on yes true 1", value) >= 0;
}

bool config_note(struct config *config, bool good)
{
    if (good || config->problem_count == MOST_PROBLEMS)
        return good;
    /* A file that is missing is told of first with the line that names it, and then without. */
    for (int i = 0; i < config->problem_count; i++)
        if (strstr(config->problems[i], failure))
            return false;
    config->problems[config->problem_count++] = copy_string(failure);
    return false;
}

bool config_is_sound(const struct config *config)
{
    return config->problem_count == 0 || fail("%s", config->problems[0]);
}

bool config_fail(const struct config *config, const char *name, const char *format, ...)
{
    char cause[sizeof failure];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *place = config_given(config, name)->place;
    return place ? fail("%s: %s", place, cause) : fail("%s", cause);
}
