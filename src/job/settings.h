/* The WRAITH_* environment variables. */
#ifndef JOB_SETTINGS_H
#define JOB_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* For our own use; see launch.h. */
#define LAUNCH_VARIABLE "WRAITH_LAUNCH"

struct settings {
    int ghosts;
    bool ghosts_is_set;
    bool keep_ranks;
    const char *launcher; /* only wraith-run acts on it */
    int node_size;        /* 0: a node is a whole host */
    bool disable;
    bool verbose;
    bool doorbell;
    bool spin;
    bool combine;
    bool ranks_serve, native_rma;
    bool progress_thread, progress_thread_is_set;
    bool async;                           /* serve windows whose info does not say */
    const char *interface;                /* NULL: choose one */
    const char *report, *summary, *trace; /* NULL: write none */
    int trace_events;
    int64_t stuck_time; /* 0: never */
    int64_t start_time; /* 0: no limit; negative: by the size of the job */
};

extern struct settings settings;

/* Fills `settings`. Returns NULL, or a description of the first value that makes no sense. */
const char *settings_read(void);

void settings_warn_of_unknown(void);
void settings_print(void);

#endif
