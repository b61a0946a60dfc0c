/* The exchange of tclForces. Rank 0 is the master, and alone runs the script.
 *
 * As an evaluation begins, each rank writes to it the positions that the script has asked for, and
 * goes on with its other work. The master's reply has the forces, and any change in the request. */
#ifndef MD_FORCES_MASTER_H
#define MD_FORCES_MASTER_H

#include "md/patch/home.h"
#include "md/tcl/tcl_forces.h"

/* These three are collective. Only rank 0 has `script`, which must outlive the master. The second
 * accepts NULL. The last comes before each run, since the request may have changed. */
struct master *master_create(const struct engine *engine, struct tcl_forces *script);
void master_destroy(struct master *master);
void master_share_request(struct engine *engine);

/* The same on every rank between evaluations. Accepts NULL. */
bool master_wants_total_forces(const struct master *master);

/* As their namesakes in added.h. */
void master_assign(struct engine *engine);
void master_start(struct engine *engine);
bool master_finish(struct engine *engine, bool wait);
void master_end(struct engine *engine, const struct weights *weights);

#endif
