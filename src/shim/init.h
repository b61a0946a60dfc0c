/* MPI_Init, MPI_Init_thread and MPI_Finalize as a profiler reaches them, from beneath itself. */
#ifndef SHIM_INIT_H
#define SHIM_INIT_H

int init_start(int *argc, char ***argv);
int init_start_thread(int *argc, char ***argv, int required, int *provided);
int init_finish(void);

#endif
