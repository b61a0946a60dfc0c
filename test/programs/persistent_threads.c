/* Threads make and free persistent requests at the same time. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 4, REQUESTS = 1000 };

static atomic_int made;

static void *make_and_free(void *unused)
{
    MPI_Request requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++)
        MPI_Recv_init(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < REQUESTS; i++)
        MPI_Request_free(&requests[i]);
    made += REQUESTS;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, make_and_free, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("made %d requests\n", made);
    return MPI_Finalize();
}
