/* NAMD's keywords: those that have an effect, those that need none, and those that are refused. */
#ifndef MD_CONFIG_KEYWORDS_H
#define MD_CONFIG_KEYWORDS_H

#include <stdbool.h>
#include <stddef.h>

enum value_kind {
    VALUE_SWITCH,   /* bool */
    VALUE_INTEGER,  /* int, from `least` on */
    VALUE_STEP,     /* int64_t, from 0 on */
    VALUE_NUMBER,   /* double */
    VALUE_POSITIVE, /* double */
    VALUE_NOT_NEGATIVE,
    VALUE_VECTOR,  /* double[3] */
    VALUE_CHOICE,  /* an enum, numbered as `choices` */
    VALUE_SCRIPT,  /* char *, of Tcl */
    VALUE_SCRIPTS, /* struct path_list, which each use adds to */
    VALUE_PATH,    /* char * */
    VALUE_PATHS,   /* struct path_list, which each use adds to */
};

struct keyword {
    const char *name;
    size_t offset; /* in struct config */
    enum value_kind kind;
    const char *initial; /* NULL if there is no default, or it depends on other keywords */
    bool changeable;     /* between runs */
    int least;
    const char *choices; /* separated by spaces */
};

extern const struct keyword keywords[];
extern const int keyword_count;

/* The index in keywords[], or -1. */
int keyword_find(const char *name);

/* Whether the keyword tunes NAMD without changing the physics, or belongs to a refused feature
 * and has no effect while that is off. */
bool keyword_is_idle(const char *name);

/* If the keyword turns on something that is not supported, returns what that is, and sets `*off` to
 * the values that leave it off. Otherwise NULL. */
const char *keyword_feature(const char *name, const char **off);

/* The switch of the supported feature that the keyword is an option of, or NULL. */
const char *keyword_parent(const char *name);

/* Describes the error for an unknown name, with the nearest among the keywords and `others`, which
 * are separated by spaces. Names are shown after `prefix`. Returns false. */
bool keyword_fail_unknown(const char *prefix, const char *name, const char *others);

/* The place of `word` among the words of `list`, whatever its letter case, or -1. */
int word_index(const char *list, const char *word);

#endif
