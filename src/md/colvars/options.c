#include "md/colvars/options.h"

#include "md/io/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define SEPARATORS " \n,()"

bool option_next_word(const char **value, char word[COLVARS_NAME_SIZE + 1])
{
    const char *start = *value + strspn(*value, SEPARATORS);
    size_t length = strcspn(start, SEPARATORS);
    *value = start + length;
    length = length < COLVARS_NAME_SIZE ? length : COLVARS_NAME_SIZE;
    memcpy(word, start, length);
    word[length] = '\0';
    return length > 0;
}

static void reject(struct section *section, const struct entry *entry, const char *expected)
{
    int length = strcspn(entry->value, "\n");
    problems_add(section->problems, entry->line, "%s is '%.*s'. It must be %s.", entry->keyword,
                 length < 60 ? length : 60, entry->value, expected);
}

static void read_switch(struct section *section, const struct entry *entry, bool *value)
{
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true", "0", "1"};
    const char *given = *entry->value ? entry->value : "on";
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(given, words[i]) == 0) {
            *value = i % 2;
            return;
        }
    reject(section, entry, "on or off");
}

const struct entry *option_switch(struct section *section, const char *keywords, bool *value)
{
    const struct entry *entry = section_find(section, keywords);
    if (entry)
        read_switch(section, entry, value);
    return entry;
}

const struct entry *option_name(struct section *section, const char *keywords,
                                char value[COLVARS_NAME_SIZE])
{
    const struct entry *entry = section_find(section, keywords);
    if (!entry)
        return NULL;
    size_t length = strcspn(entry->value, " \n{}");
    if (length == 0 || length >= COLVARS_NAME_SIZE || entry->value[length])
        reject(section, entry, "one word of at most 127 characters");
    else
        memcpy(value, entry->value, length + 1);
    return entry;
}

const struct entry *option_number(struct section *section, const char *keywords,
                                  enum sign_rule rule, double *value)
{
    static const char *const expected[] = {"a number", "a number that is not negative",
                                           "a positive number", "a number other than 0"};
    const struct entry *entry = section_find(section, keywords);
    if (!entry)
        return NULL;
    double number;
    if (!parse_number(entry->value, &number) ||
        (number < 0 && (rule == NOT_NEGATIVE || rule == POSITIVE)) ||
        (number == 0 && (rule == POSITIVE || rule == NOT_ZERO)))
        reject(section, entry, expected[rule]);
    else if (fabs(number) > LARGEST_NUMBER)
        reject(section, entry, "within the limit of 1e18");
    else
        *value = number;
    return entry;
}

const struct entry *option_whole(struct section *section, const char *keywords, int64_t least,
                                 int64_t most, int64_t *value)
{
    const struct entry *entry = section_find(section, keywords);
    long number;
    if (entry && parse_whole(entry->value, least, most, &number)) {
        *value = number;
    } else if (entry) {
        char expected[80];
        snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, least,
                 most);
        reject(section, entry, expected);
    }
    return entry;
}

const struct entry *option_numbers(struct section *section, const char *keywords, size_t count,
                                   struct numbers *numbers)
{
    *numbers = (struct numbers){0};
    const struct entry *entry = section_find(section, keywords);
    if (!entry)
        return NULL;
    LIST(double) found = {0};
    char word[COLVARS_NAME_SIZE + 1];
    bool good = true;
    for (const char *rest = entry->value; good && option_next_word(&rest, word);) {
        double *number = LIST_ADD(found);
        good = parse_number(word, number) && fabs(*number) <= LARGEST_NUMBER;
    }
    if (!good) {
        problems_add(section->problems, entry->line,
                     "'%.60s' in %s is not a number within the limit of 1e18.", word,
                     entry->keyword);
    } else if (found.count == 0 || (count && found.count != count)) {
        problems_add(section->problems, entry->line, "%s needs %s%zu number%s, but has %zu.",
                     entry->keyword, count ? "" : "at least ", count ? count : 1,
                     count > 1 ? "s" : "", found.count);
    } else {
        *numbers = (struct numbers){found.at, found.count};
        return entry;
    }
    free(found.at);
    return entry;
}

const struct entry *option_vector(struct section *section, const char *keywords,
                                  struct vector *value)
{
    struct numbers numbers;
    const struct entry *entry = option_numbers(section, keywords, 3, &numbers);
    if (numbers.at)
        *value = vector_of(numbers.at);
    free(numbers.at);
    return entry;
}

int option_refuse(struct section *section, const char *keywords, const char *remedy)
{
    int count = 0;
    for (const struct entry *entry = NULL; (entry = section_next(section, keywords, entry));
         count++)
        problems_add(section->problems, entry->line, "Colvars' %s is not supported. %s",
                     entry->keyword, remedy);
    return count;
}

void option_refuse_on(struct section *section, const char *keywords)
{
    for (const struct entry *entry = NULL; (entry = section_next(section, keywords, entry));) {
        bool on = false;
        read_switch(section, entry, &on);
        if (on)
            problems_add(section->problems, entry->line,
                         "Colvars' %s is not supported. It must be off.", entry->keyword);
    }
}

void option_refuse_time_steps(struct section *section)
{
    int64_t factor = 1;
    const struct entry *entry =
        option_whole(section, "timeStepFactor", 1, COLVARS_MOST_STEPS, &factor);
    if (entry && factor != 1)
        problems_add(section->problems, entry->line,
                     "Colvars' timeStepFactor is not supported. It must be 1.");
}
