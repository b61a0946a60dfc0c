/* A table of figures, with one column for each way of running the benchmarks. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include <stdbool.h>

enum { MAX_ROWS = 160, MAX_COLUMNS = 3, LABEL_SIZE = 48 };

struct column {
    const char *key; /* in JSON and TSV */
    const char *title;
};

struct row {
    char benchmark[LABEL_SIZE], name[LABEL_SIZE], unit[LABEL_SIZE];
    double value[MAX_COLUMNS]; /* NAN where there is no figure */
};

struct results {
    const struct column *columns;
    int column_count, row_count;
    struct row rows[MAX_ROWS];
};

/* Sets one figure, and adds its row if that is new and there is room. */
void results_set(struct results *results, const char *benchmark, const char *name, const char *unit,
                 int column, double value);

/* Fills a column from what results_print_tsv printed for a one-column table. Skips any other
 * line, since MPI libraries log to stdout. Changes `text`; returns the number of figures. */
int results_read_tsv(struct results *results, int column, char *text);

void results_print_table(const struct results *results);

/* Prints a line for each row: `prefix`, then benchmark, case, unit and figures. */
void results_print_tsv(const struct results *results, const char *prefix);

/* Prints a JSON array with an object for each row. */
void results_print_json(const struct results *results);

/* Opens a JSON object with the members that describe every run; the caller adds the rest. */
void results_open_json(int ranks, bool correct);

#endif
