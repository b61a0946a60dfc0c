/* Makes the references to hwloc and to the unwinder weak, for late_libraries.h. Each of the
 * library's sources is compiled with it. */
#include <hwloc/autogen/config.h>

#undef HWLOC_DECLSPEC
#define HWLOC_DECLSPEC __attribute__((weak))

__asm__(".weak _Unwind_Resume, __gcc_personality_v0");
