/* Decides which cores of one machine its ghosts get, and which ranks they serve. Pure: it binds
 * nothing. */
#ifndef JOB_BINDING_PLAN_H
#define JOB_BINDING_PLAN_H

#include <hwloc.h>
#include <stdbool.h>

enum binding_kind {
    BINDING_SHARED, /* the ghost takes turns with the ranks */
    BINDING_THREAD, /* it has a hardware thread of a rank's core */
    BINDING_CORE,   /* it has a whole core */
};

enum shortage { SHORT_OF_NONE, SHORT_FOR_GHOSTS, SHORT_FOR_RANKS };

struct binding {
    hwloc_bitmap_t cpus;    /* the launcher's binding; a ghost's is narrowed to its own cores */
    int threads;            /* that a rank computes with; 0 marks a ghost */
    int node;               /* a machine may be cut into several */
    enum binding_kind kind; /* the result, for a ghost */
    int ghost;              /* the result, for a rank: the index of its ghost's binding, or -1 */
};

/* Ranks keep their binding, and no ghost leaves its own. Returns who is left without a hardware
 * thread to itself.
 *
 * The ghosts of a node spread over its NUMA domains in proportion to the ranks there, and a rank
 * that is bound within a domain is served by a ghost in it, if there is one. */
enum shortage binding_plan(hwloc_topology_t topology, struct binding *bindings, int count);

#endif
