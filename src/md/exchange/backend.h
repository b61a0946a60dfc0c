/* What a back end of the exchange provides. dispatch.c does the timing and the choosing. */
#ifndef MD_EXCHANGE_BACKEND_H
#define MD_EXCHANGE_BACKEND_H

#include "md/exchange/exchange.h"

#include <wraith.h>

struct exchange {
    const struct backend *backend;
    MPI_Comm comm;
    int rank, ranks;
    MPI_Win window;
    char *buffer;
    void *state; /* the back end's */
};

struct channel {
    struct exchange *exchange;
    const void *source;
    int words; /* of 4 bytes */
    bool adds;
    wraith_channel planned;
    int destination_count;
    struct destination destinations[];
};

struct reduction {
    const struct backend *backend;
    MPI_Comm comm;
    int count;
    double *values;
    MPI_Request request;
    struct exchange *landing;
    int64_t started;
};

struct backend {
    const char *name;
    void (*open)(struct exchange *exchange, size_t bytes, int counters, MPI_Info info);
    void (*close)(struct exchange *exchange);
    void (*plan)(struct channel *channel);   /* may be NULL */
    void (*forget)(struct channel *channel); /* may be NULL */
    void (*start)(struct exchange *exchange, int count, struct channel *const channels[]);
    int (*find)(struct exchange *exchange, int count, const struct arrival arrivals[], bool wait);
    bool needs_polling; /* others' writes may land only while this rank calls `find` */
    bool reduces_into_exchange;
    void (*reduce)(struct reduction *reduction);
    const double *(*reduced)(struct reduction *reduction, bool wait); /* NULL until it is over */
};

extern const struct backend standard_backend, extended_backend;

/* Collective. Whether Wraith is loaded on every rank and serves their windows. */
bool extended_backend_works(MPI_Comm comm);

/* Collective. Sets `window` and returns its zeroed memory. */
char *exchange_allocate_window(struct exchange *exchange, size_t bytes, MPI_Info info);

size_t exchange_whole_pages(size_t bytes);

#endif
