/* How much more memory this process can take without the kernel ending some process for it.
 * Callers hold the guard. */
#ifndef WIN_HEADROOM_H
#define WIN_HEADROOM_H

#include <stdint.h>

/* The most that one claim may be for. */
#define HEADROOM_STEP (INT64_C(64) << 20)

/* What the host and the control group have free, less a reserve for the job to go on with. */
int64_t headroom_of_memory(void);

/* Returns the same, or at least `wanted`. No other process of the job counts on the same memory
 * for the `step` bytes that the caller takes before it calls headroom_release. */
int64_t headroom_claim(int64_t step, int64_t wanted);
void headroom_release(void);

/* The limit on the size of a file, which applies to shared memory too. */
int64_t headroom_of_file(void);

#endif
