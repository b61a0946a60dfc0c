/* The device's kernels, for CUDA. They are in the part of C that it shares with OpenCL 1.2, which
 * gets the same files joined, but for the mesh: it has no library of Fourier transforms. */
#include "md/gpu/layout.h"

#include "md/gpu/dialect.cl"
#include "md/gpu/pairs.cl"
#include "md/gpu/slots.cl"

#include "md/gpu/forces.cl"
#include "md/gpu/mesh.cl"
#include "md/gpu/search.cl"
