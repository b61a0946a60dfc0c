#include "md/lanes/choice.h"

static bool kept_portable;

bool lanes_have_avx2(void)
{
#ifdef LANES_WITH_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return !kept_portable;
#endif
    return false;
}

void lanes_keep_portable(bool portable)
{
    kept_portable = portable;
}
