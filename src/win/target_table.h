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
    COLUMN_CONTROL, /* the offset of its control block, in units of CONTROL_SIZE */
    COLUMN_TAG,     /* the first of those on which it receives this window's notices */
    COLUMN_MAPPED,  /* 1 if its memory is in an arena */
    COLUMN_ALIASED, /* 1 if an older window may cover the same memory, or it is dynamic */
    COLUMNS
};

struct ledger {
    struct {
        int64_t least, most;
        uint64_t mask;
        int start; /* in a row */
    } columns[COLUMNS];
    int64_t row_size, size;
    unsigned char *rows;
};

/* Collective over `comm`, and without the guard. No value is negative. If any rank has an `error`,
 * returns that of the lowest, sets `culprit` to it, and leaves the ledger empty. */
int ledger_exchange(struct ledger *ledger, MPI_Comm comm, const int64_t mine[COLUMNS], int error,
                    int *culprit);

/* Accepts a zeroed ledger. */
void ledger_release(struct ledger *ledger);

static inline int64_t ledger_most(const struct ledger *ledger, enum column column)
{
    return ledger->columns[column].most;
}

static inline int64_t ledger_read(const struct ledger *ledger, int rank, enum column column)
{
    uint64_t word;
    memcpy(&word, ledger->rows + rank * ledger->row_size + ledger->columns[column].start,
           sizeof word);
    return ledger->columns[column].least + (int64_t)(le64toh(word) & ledger->columns[column].mask);
}

#endif
