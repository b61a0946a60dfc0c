/* OpenMP's threads. A build without it has one. */
#ifndef MD_BASE_THREADS_H
#define MD_BASE_THREADS_H

#ifdef _OPENMP
#include <omp.h>
#else
#define omp_get_max_threads() 1
#define omp_get_num_procs() 1
#define omp_get_thread_num() 0
#define omp_set_num_threads(count) ((void)(count))
#endif

#endif
