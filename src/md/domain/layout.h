/* The choice of the grid, of the patches' homes and of the computes' first owners. */
#ifndef MD_DOMAIN_LAYOUT_H
#define MD_DOMAIN_LAYOUT_H

#include "md/patch/state.h"

/* Room after the patches' populations for what is summed along with them. */
enum { LAYOUT_SPARE_COUNTS = 3 };

/* Whether the cell has shrunk too far for the grid, or there is no grid yet. */
bool layout_is_stale(const struct engine *engine);

/* How far, in Å, an atom may move between migrations before a pair or a charge could be missed. */
double layout_allowed_drift(const struct engine *engine);

/* Fails if the cell is too narrow for the cutoff. */
bool layout_check_cell(const struct engine *engine);

/* Collective. Returns false, with `failure` set, if the cell or a position is out of bounds. */
bool layout_choose_grid(struct engine *engine);

/* Collective. Needs the populations. */
void layout_choose_ranks(struct engine *engine);

void layout_free(struct layout *layout);

/* Collective, once positions have been loaded. Places the lone pairs, and sets engine.group_slack
 * from how far their migration groups reach. */
void layout_fit_groups(struct engine *engine);

#endif
