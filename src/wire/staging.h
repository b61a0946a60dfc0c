/* Buffers of STAGED_CHUNK bytes for data on its way between nodes. They are reused, so that they
 * stay in the cache and registered with the network. */
#ifndef WIRE_STAGING_H
#define WIRE_STAGING_H

/* Start it zeroed. */
struct staging {
    char *spare[64];
    int spares, in_use;
};

char *staging_take(struct staging *staging);

/* Accepts NULL. */
void staging_give(struct staging *staging, char *buffer);

#endif
