#include "util/global_lock.h"

bool guard_needed;
pthread_mutex_t guard_mutex = PTHREAD_MUTEX_INITIALIZER;
