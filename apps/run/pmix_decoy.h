/* What a PMIx client finds in place of its server, until Wraith opens the way. See job/guard.h. */
#ifndef RUN_PMIX_DECOY_H
#define RUN_PMIX_DECOY_H

#include <stdbool.h>

/* Leads the environment to a new listening socket. Returns that, or -1 if no server is named. */
int pmix_decoy_open(void);

/* When the socket is readable: whether a process of this user has come. It then waits for us to
 * end, and fails. Others on the host can connect too, and are turned away. */
bool pmix_decoy_catch(int decoy);

#endif
