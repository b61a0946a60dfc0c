/* Buffers of STAGED_CHUNK bytes for data on its way between nodes. They are reused, so that they
 * stay in the cache and registered with the network. Under the guard. */
#ifndef WIRE_STAGING_H
#define WIRE_STAGING_H

char *staging_take(void);

/* Accepts NULL. */
void staging_give(char *buffer);

int staging_in_use(void);

#endif
