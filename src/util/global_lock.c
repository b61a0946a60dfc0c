#include "util/global_lock.h"

bool global_lock_needed;
pthread_mutex_t global_mutex = PTHREAD_MUTEX_INITIALIZER;
