/* Runs a sample through one CPU kernel or one GPU back end, as the engine would. */
#ifndef MD_KERNELS_DRIVER_H
#define MD_KERNELS_DRIVER_H

#include "sample.h"

struct driver;

/* name is a CPU kernel, "cuda" or "opencl". Ends the process with a message if it cannot be had. A
 * GPU takes the last proxy_count patches for another rank's. */
struct driver *driver_open(const struct sample *sample, const char *name, int proxy_count);
void driver_close(struct driver *driver);
const char *driver_description(const struct driver *driver);
bool driver_uses_gpu(const struct driver *driver);

/* After sample_migrate. */
void driver_assign(struct driver *driver);

struct nonbonded_sums driver_step(struct driver *driver, unsigned wants);

/* Of the last step, in the order of the patch's slots. */
const float *driver_forces(const struct driver *driver, int patch);

#endif
