/* Running another program under a time limit. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

/* A NULL-terminated argument vector that owns its words. Starts as {0}. */
struct words {
    int count;
    char *word[40];
};

void words_add(struct words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));
void words_free(struct words *words);

enum { PROCESS_TIMED_OUT = -1 };

/* Runs `command` with no input and our stderr, and stops it after `seconds`. Returns its exit
 * status as a shell would give it, or PROCESS_TIMED_OUT. Either way *output is what it printed,
 * as a string that the caller frees. */
int process_run(const struct words *command, int seconds, char **output);

#endif
