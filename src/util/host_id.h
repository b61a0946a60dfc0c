/* Where this process runs, as the kernel sees it. */
#ifndef UTIL_HOST_ID_H
#define UTIL_HOST_ID_H

#include <stdint.h>

struct host_id {
    uint64_t machine; /* equal where processes compete for the same cores */
    uint64_t host;    /* equal where they also have the same process ids and loopback device */
};

struct host_id host_id_read(void);

/* Returns this host's name, for messages. */
const char *host_name(void);

#endif
