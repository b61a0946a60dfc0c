/* A rank's local patches and computes, and the buffers and channels between them. */
#ifndef MD_DOMAIN_PLAN_H
#define MD_DOMAIN_PLAN_H

#include "md/patch/state.h"

/* Both are collective. A plan lasts until a patch outgrows its buffers or a compute moves. */
void plan_create(struct engine *engine);
void plan_destroy(struct engine *engine);

/* Call whenever the cell has changed. */
void plan_follow_cell(struct engine *engine);

/* Once the homes know their atoms: tells the proxies, and sizes the channels. */
void plan_connect(struct engine *engine);

#endif
