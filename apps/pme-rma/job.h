/* The simulation as all ranks see it. Rank 0 runs the script and gives orders, which every rank
 * then carries out. */
#ifndef MD_JOB_H
#define MD_JOB_H

#include "md/engine/engine.h"
#include "md/names.h"

enum order_kind {
    ORDER_START,
    ORDER_RUN,
    ORDER_MINIMIZE,
    ORDER_DRAW_VELOCITIES,
    ORDER_SCALE_VELOCITIES,
    ORDER_LOAD_POSITIONS, /* and the cell */
    ORDER_LOAD_VELOCITIES,
    ORDER_WRITE_STATE,
    ORDER_WRITE_FORCES,
    ORDER_PME_BENCH,
    ORDER_REPORT,
    ORDER_QUIT,
};

struct order {
    enum order_kind kind;
    struct settings settings;
    struct cell_settings cell; /* to start with, or to load */
    int64_t step;              /* where the simulation stands */
    int64_t count;             /* of steps or repeats; for ORDER_QUIT, the exit status */
    double number;             /* a temperature or a factor */

    /* These mean something only on rank 0. */
    struct source *source;
    const char *name;
    const struct output_names *names;
};

struct job {
    MPI_Comm comm;
    struct system system; /* rank 0 builds it before ORDER_START */
    struct engine *engine;
    struct output *output;
    bool spoilt; /* a failure has left the atoms unfit to be written */
};

/* On rank 0. Once the job is spoilt, only ORDER_QUIT may follow. */
bool job_order(struct job *job, const struct order *order);

/* On the other ranks, until ORDER_QUIT. Returns the exit status. */
int job_follow(struct job *job);

#endif
