#include "node/guard.h"

bool guard_needed;
pthread_mutex_t guard_mutex = PTHREAD_MUTEX_INITIALIZER;
