#include "results.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct row *find_row(struct results *results, const char *benchmark, const char *name)
{
    for (int i = 0; i < results->row_count; i++) {
        struct row *row = &results->rows[i];
        if (strcmp(row->benchmark, benchmark) == 0 && strcmp(row->name, name) == 0)
            return row;
    }
    return NULL;
}

void results_set(struct results *results, const char *benchmark, const char *name, const char *unit,
                 int column, double value)
{
    struct row *row = find_row(results, benchmark, name);
    if (!row) {
        if (results->row_count == MAX_ROWS)
            return;
        row = &results->rows[results->row_count++];
        snprintf(row->benchmark, sizeof row->benchmark, "%s", benchmark);
        snprintf(row->name, sizeof row->name, "%s", name);
        snprintf(row->unit, sizeof row->unit, "%s", unit);
        for (int i = 0; i < MAX_COLUMNS; i++)
            row->value[i] = NAN;
    }
    row->value[column] = value;
}

int results_read_tsv(struct results *results, int column, char *text)
{
    int count = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *benchmark = strsep(&line, "\t");
        const char *name = strsep(&line, "\t");
        const char *unit = strsep(&line, "\t");
        if (!line)
            continue;
        char *end;
        double value = strtod(line, &end);
        if (end == line || *end)
            continue;
        results_set(results, benchmark, name, unit, column, value);
        count++;
    }
    return count;
}

static void print_cell(double value)
{
    if (!isfinite(value))
        printf(" %15s", "-");
    else
        printf(" %15.*f", value < 10 ? 2 : value < 100 ? 1 : 0, value);
}

void results_print_table(const struct results *results)
{
    const char *labels = "%-18s  %-23s  %-4s";
    printf(labels, "benchmark", "case", "unit");
    for (int column = 0; column < results->column_count; column++)
        printf(" %15s", results->columns[column].title);
    putchar('\n');
    for (int i = 0; i < results->row_count; i++) {
        const struct row *row = &results->rows[i];
        printf(labels, row->benchmark, row->name, row->unit);
        for (int column = 0; column < results->column_count; column++)
            print_cell(row->value[column]);
        putchar('\n');
    }
}

static void print_number(double value, const char *missing)
{
    if (isfinite(value))
        printf("%.6g", value);
    else
        fputs(missing, stdout);
}

void results_print_tsv(const struct results *results, const char *prefix)
{
    for (int i = 0; i < results->row_count; i++) {
        const struct row *row = &results->rows[i];
        printf("%s%s\t%s\t%s", prefix, row->benchmark, row->name, row->unit);
        for (int column = 0; column < results->column_count; column++) {
            putchar('\t');
            print_number(row->value[column], "");
        }
        putchar('\n');
    }
}

/* Bytes beyond ASCII are escaped too, so the output is valid whatever their encoding. */
static void print_member(const char *key, const char *text)
{
    printf("\"%s\": \"", key);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            printf("\\%c", *c);
        else if (*c < ' ' || *c > '~')
            printf("\\u%04x", *c);
        else
            putchar(*c);
    }
    fputs("\", ", stdout);
}

void results_print_json(const struct results *results)
{
    putchar('[');
    for (int i = 0; i < results->row_count; i++) {
        const struct row *row = &results->rows[i];
        printf("%s\n  {", i ? "," : "");
        print_member("benchmark", row->benchmark);
        print_member("case", row->name);
        print_member("unit", row->unit);
        for (int column = 0; column < results->column_count; column++) {
            printf("%s\"%s\": ", column ? ", " : "", results->columns[column].key);
            print_number(row->value[column], "null");
        }
        putchar('}');
    }
    fputs("\n]", stdout);
}

void results_open_json(int ranks, bool correct)
{
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, "\n")] = '\0';
    putchar('{');
    print_member("mpi", mpi);
    printf("\"ranks\": %d, \"correct\": %s, ", ranks, correct ? "true" : "false");
}
