#include "config.h"
#include "wraith.h"

const char *wraith_version(void)
{
    return PACKAGE_VERSION;
}
