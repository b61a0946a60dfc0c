/* Ends the leases of a rank whose progress thread is about to pause; see lease.h. */
#ifndef REDIRECT_REVOKE_H
#define REDIRECT_REVOKE_H

#include "redirect/origin.h"

/* Returns once none that the rank has given or holds is in use, or ever will be. That takes no call
 * by another rank. */
void revoke_leases(struct origin *origin, struct presence *own);

#endif
