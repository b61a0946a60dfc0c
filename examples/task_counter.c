/* Ranks draw bands of the Mandelbrot set from a shared counter and put them into rank 0's image.
 * The counter's window is urgent, so a draw does not queue behind the band that was just sent.
 * Priority is only an info key: this program also runs on plain MPI. */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>

enum { SIDE = 512, BAND = 32, BANDS = SIDE / BAND, PIXELS = BAND * SIDE, ITERATIONS = 200 };
static const double pixel = 2.5 / SIDE;

static void render(int band, int escape_times[PIXELS])
{
    for (int i = 0; i < PIXELS; i++) {
        int row = band * BAND + i / SIDE, column = i % SIDE, time = 0;
        double complex c = (column * pixel - 2) + (row * pixel - 1.25) * I, z = 0;
        for (; time < ITERATIONS && creal(z * conj(z)) <= 4; time++)
            z = z * z + c;
        escape_times[i] = time;
    }
}

static int draw(MPI_Win counter)
{
    int one = 1, band;
    MPI_Fetch_and_op(&one, &band, MPI_INT, 0, 0, MPI_SUM, counter);
    MPI_Win_flush(0, counter);
    return band;
}

int main(int argc, char **argv)
{
    int rank, *next, *image;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_Info urgent;
    MPI_Win counter, canvas;
    MPI_Info_create(&urgent);
    MPI_Info_set(urgent, "wraith_priority", "urgent");
    MPI_Win_allocate(rank ? 0 : sizeof(int), sizeof(int), urgent, MPI_COMM_WORLD, &next, &counter);
    MPI_Info_free(&urgent);
    MPI_Win_allocate(rank ? 0 : sizeof(int[SIDE][SIDE]), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                     &image, &canvas);

    MPI_Win_lock_all(MPI_MODE_NOCHECK, counter);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, canvas);
    if (rank == 0)
        *next = 0;
    MPI_Win_sync(counter);
    MPI_Barrier(MPI_COMM_WORLD);

    static int escape_times[PIXELS];
    for (int band = draw(counter); band < BANDS;) {
        render(band, escape_times);
        MPI_Put(escape_times, PIXELS, MPI_INT, 0, band * PIXELS, PIXELS, MPI_INT, canvas);
        band = draw(counter);
        MPI_Win_flush(0, canvas);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(canvas);

    if (rank == 0) {
        int inside = 0;
        for (int i = 0; i < SIDE * SIDE; i++)
            inside += image[i] == ITERATIONS;
        printf("area %.6f\n", inside * pixel * pixel);
    }
    MPI_Win_unlock_all(canvas);
    MPI_Win_unlock_all(counter);
    MPI_Win_free(&canvas);
    MPI_Win_free(&counter);
    MPI_Finalize();
    return 0;
}
