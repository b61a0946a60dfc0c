/* The cores and memory that the job has. */
#ifndef TENSOR_MACHINE_H
#define TENSOR_MACHINE_H

struct machine {
    int ranks;
    int threads;           /* of OpenBLAS, in each rank */
    int helpers;           /* ghosts, progress threads and progress ranks, over all hosts */
    int cores;             /* those that ranks and helpers occupy */
    double bytes_per_rank; /* available on the tightest host */
};

/* Call this before MPI_Init, in which Wraith may bind the process. */
void machine_note_cpus(void);

/* Collective. */
struct machine machine_survey(void);

#endif
