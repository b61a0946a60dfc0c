#include "win/target_table.h"

#include "job/progress.h"
#include "stats/stats.h"
#include "util/log.h"

#include <limits.h>
#include <stdlib.h>

/* One maximum finds them all. */
struct extremes {
    int64_t most[COLUMNS], minus_least[COLUMNS];
    int64_t failure; /* greater for a lower rank, with the error in its low half */
};

static struct extremes find_extremes(MPI_Comm comm, const int64_t *mine, int rank, int error)
{
    struct extremes extremes = {.failure = error ? (int64_t)(INT_MAX - rank) << 32 | error : 0};
    for (int i = 0; i < COLUMNS && !error; i++) {
        extremes.most[i] = mine[i];
        extremes.minus_least[i] = -mine[i];
    }
    WAIT_FOR_CALL(WAIT_FOR_WINDOW, PMPI_Iallreduce, MPI_IN_PLACE, &extremes,
                  sizeof extremes / sizeof(int64_t), MPI_INT64_T, MPI_MAX, comm);
    return extremes;
}

int target_table_exchange(struct target_table *target_table, MPI_Comm comm,
                          const int64_t mine[COLUMNS], int error, int *culprit)
{
    int rank, ranks;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    struct extremes extremes = find_extremes(comm, mine, rank, error);
    if (extremes.failure) {
        *culprit = INT_MAX - (int)(extremes.failure >> 32);
        return (int)(extremes.failure & INT_MAX);
    }

    unsigned char row[COLUMNS * sizeof(int64_t)];
    for (int i = 0; i < COLUMNS; i++) {
        int64_t least = target_table->columns[i].least = -extremes.minus_least[i];
        target_table->columns[i].most = extremes.most[i];
        target_table->columns[i].start = (int)target_table->row_size;
        uint64_t value = mine[i] - least;
        for (uint64_t spread = extremes.most[i] - least; spread; spread >>= 8, value >>= 8) {
            row[target_table->row_size++] = (unsigned char)value;
            target_table->columns[i].mask = target_table->columns[i].mask << 8 | UCHAR_MAX;
        }
    }
    /* Reading loads a whole word. */
    target_table->size = ranks * target_table->row_size;
    target_table->rows = allocate_or_die(target_table->size + sizeof(uint64_t), 1);
    stats_tables(target_table->size);
    if (target_table->row_size > 0)
        wait_allgather(row, target_table->rows, (int)target_table->row_size, comm);
    return MPI_SUCCESS;
}

void target_table_release(struct target_table *target_table)
{
    stats_tables(-target_table->size);
    free(target_table->rows);
}
