/* What the ranks of a window know of each other's parts.
 *
 * A column takes only as many bytes for each rank as the spread of its values needs. Ranks that
 * make their windows alike therefore share one row, and exchange nothing that grows with them. */
#ifndef WIN_TARGET_TABLE_H
#define WIN_TARGET_TABLE_H

#include <endian.h>
#include <mpi.h>
#include <stdint.h>
#include <string.h>

enum column {
    COLUMN_SIZE,
    COLUMN_UNIT,
    COLUMN_CONTROL,  /* the offset of its control page, in units of CONTROL_SIZE */
    COLUMN_TAG,      /* the first of those on which it receives this window's sync_msgs */
    COLUMN_MAPPED,   /* 1 if its memory is in an arena */
    COLUMN_ALIASED,  /* 1 if an older window may cover the same memory, or it is dynamic */
    COLUMN_SERVES,   /* 1 if it can serve the window while it waits */
    COLUMN_NETWORK,  /* what it knows of the MPI library's RMA */
    COLUMN_DEMAND,   /* whether it expects the window to be worth a native one */
    COLUMN_SHIFT,    /* where its memory starts in its page */
    COLUMN_THREADED, /* 1 under MPI_THREAD_MULTIPLE */
    COLUMNS
};

struct target_table {
    struct {
        int64_t least, most;
        uint64_t mask;
        int start; /* in a row */
    } columns[COLUMNS];
    int64_t row_size, size;
    unsigned char *rows;
};

/* Collective over `comm`, and without the global lock. No value is negative. If any rank has an
 * `error`, returns that of the lowest, sets `culprit` to it, and leaves the target table empty. */
int target_table_exchange(struct target_table *target_table, MPI_Comm comm,
                          const int64_t mine[COLUMNS], int error, int *culprit);

/* Accepts a zeroed target table. */
void target_table_release(struct target_table *target_table);

static inline int64_t target_table_least(const struct target_table *target_table,
                                         enum column column)
{
    return target_table->columns[column].least;
}

static inline int64_t target_table_most(const struct target_table *target_table, enum column column)
{
    return target_table->columns[column].most;
}

static inline int64_t target_table_read(const struct target_table *target_table, int rank,
                                        enum column column)
{
    uint64_t word;
    memcpy(&word,
           target_table->rows + rank * target_table->row_size + target_table->columns[column].start,
           sizeof word);
    return target_table->columns[column].least +
           (int64_t)(le64toh(word) & target_table->columns[column].mask);
}

#endif
