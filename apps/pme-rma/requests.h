/* Rank 0's part in the forces that a script sets up and changes: Colvars, constant forces and Tcl.
 */
#ifndef MD_REQUESTS_H
#define MD_REQUESTS_H

#include "driver.h"

#include "md/config/action.h"

/* Once the system is loaded: reads the files of Colvars and runs tclForcesScript. Notes problems.
 */
void requests_read_inputs(struct driver *driver);

/* Once the engine is there: gives it all of these. */
bool requests_start(const struct driver *driver);

/* As script_callbacks.request, with the driver as `context`. */
bool requests_serve(void *context, struct request *request);

#endif
