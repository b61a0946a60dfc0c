/* Whether origins queue for this server, which it tells those that ask. */
#ifndef GHOST_LOAD_H
#define GHOST_LOAD_H

#include "ghost/backlog.h"

/* Start it zeroed. */
struct load_meter {
    int share;    /* of recent messages that found another origin's work ahead of them */
    int previous; /* the origin of the last message */
    bool is_busy; /* no pass has been idle since then */
};

void load_note_arrival(struct load_meter *meter, struct backlog *backlog, const struct task *task);
enum load load_level(const struct load_meter *meter);

#endif
