/* The values of a section's keywords, by type. Each reader returns the entry, or NULL if there is
 * none. It leaves the value as it is unless the entry has a good one. */
#ifndef MD_COLVARS_OPTIONS_H
#define MD_COLVARS_OPTIONS_H

#include "md/colvars/section.h"

/* So that a thousand times as many still fit an int64_t. */
#define COLVARS_MOST_STEPS 1000000000000000

enum sign_rule { ANY_SIGN, NOT_NEGATIVE, POSITIVE, NOT_ZERO };

struct numbers {
    double *at; /* for free(); NULL if they are absent or bad */
    size_t count;
};

/* Copies the next word of a value and moves past it. Commas and parentheses count as spaces. A word
 * that does not fit is cut, and fills the buffer. */
bool option_next_word(const char **value, char word[COLVARS_NAME_SIZE + 1]);

/* A keyword without a value is on. */
const struct entry *option_switch(struct section *section, const char *keywords, bool *value);
const struct entry *option_name(struct section *section, const char *keywords,
                                char value[COLVARS_NAME_SIZE]);
const struct entry *option_number(struct section *section, const char *keywords,
                                  enum sign_rule rule, double *value);
const struct entry *option_whole(struct section *section, const char *keywords, int64_t least,
                                 int64_t most, int64_t *value);
const struct entry *option_vector(struct section *section, const char *keywords,
                                  struct vector *value);

/* There must be `count`, or if that is 0, at least one. */
const struct entry *option_numbers(struct section *section, const char *keywords, size_t count,
                                   struct numbers *numbers);

/* Each of these keywords is a problem, or is one if it is on. The first returns how many are. */
int option_refuse(struct section *section, const char *keywords, const char *remedy);
void option_refuse_on(struct section *section, const char *keywords);

/* Refuses a timeStepFactor other than 1. */
void option_refuse_time_steps(struct section *section);

#endif
