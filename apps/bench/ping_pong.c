/* Half a round trip in which the receiver must learn that the data has landed: by a flag that
 * follows a flush, as standard MPI has it, and by a counted write. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "extensions.h"
#include "measure.h"
#include "window.h"

enum method { FLAGGED, COUNTED, METHOD_COUNT };
static const char *const method_names[METHOD_COUNT] = {"put-flush-flag", "counted put"};

static const struct {
    const char *name;
    int cells;
} sizes[] = {{"8 B", 1}, {"4 KiB", 512}};

/* The flag shares no cache line with the data, so that polling does not slow the put. */
enum { FLAG = 0, DATA = 16, PATIENT_LOOKS = 64, COUNTER = 0 };

struct game {
    struct bench *bench;
    struct window window;
    struct extensions wraith;
    double *message;
    int cells, peer;
    long trips[METHOD_COUNT];
};

/* The first flush keeps the flag behind the data. Without the second it need never leave. */
static void send_flagged(const struct game *game)
{
    MPI_Win window = game->window.handle;
    double flag = (double)game->trips[FLAGGED];
    MPI_Put(game->message, game->cells, MPI_DOUBLE, game->peer, DATA, game->cells, MPI_DOUBLE,
            window);
    MPI_Win_flush(game->peer, window);
    MPI_Put(&flag, 1, MPI_DOUBLE, game->peer, FLAG, 1, MPI_DOUBLE, window);
    MPI_Win_flush(game->peer, window);
}

/* Plain MPI needs the probe in order to progress, and a ghost may need this core. */
static void await_flag(const struct game *game)
{
    const volatile double *flag = &game->window.cells[FLAG];
    for (long looks = 0; *flag != (double)game->trips[FLAGGED]; looks++) {
        int found;
        MPI_Iprobe(game->peer, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        if (looks >= PATIENT_LOOKS)
            sched_yield();
    }
    MPI_Win_sync(game->window.handle);
}

static void send(const struct game *game, enum method method, double value)
{
    game->message[0] = game->message[game->cells - 1] = value;
    if (method == FLAGGED)
        send_flagged(game);
    else
        game->wraith.put_counted(game->message, game->cells, MPI_DOUBLE, game->peer, DATA,
                                 game->cells, MPI_DOUBLE, COUNTER, game->window.handle);
}

static void receive(const struct game *game, enum method method, double value)
{
    if (method == FLAGGED)
        await_flag(game);
    else
        game->wraith.counter_wait(game->window.handle, COUNTER, game->trips[COUNTED]);
    const double *data = game->window.cells + DATA;
    game->bench->correct &= data[0] == value && data[game->cells - 1] == value;
}

static void round_trip(void *context, int method)
{
    struct game *game = context;
    game->trips[method]++;
    double value = (double)(game->trips[FLAGGED] + game->trips[COUNTED]);
    if (game->bench->rank == ORIGIN) {
        send(game, method, value);
        receive(game, method, -value);
    } else if (game->bench->rank == game->bench->target) {
        receive(game, method, value);
        send(game, method, -value);
    }
}

static void play(struct bench *bench, const char *size_name, int cells)
{
    struct game game = {
        .bench = bench,
        .window = window_make(bench->options->flavour, DATA + cells),
        .message = measure_allocate(cells * sizeof(double)),
        .cells = cells,
        .peer = bench->rank == ORIGIN ? bench->target : ORIGIN,
    };
    bool counting = extensions_find(&game.wraith, game.window.handle);
    if (counting)
        game.wraith.win_set_counters(game.window.handle, 1);
    window_clear(&game.window, DATA + cells);

    int methods = counting ? METHOD_COUNT : COUNTED;
    double seconds[METHOD_COUNT];
    MPI_Win_lock_all(MPI_MODE_NOCHECK, game.window.handle);
    measure_in_turn(round_trip, &game, methods, bench_seconds(bench, SAMPLE_MS), seconds);
    MPI_Win_unlock_all(game.window.handle);

    for (int method = 0; method < methods; method++) {
        char name[LABEL_SIZE];
        snprintf(name, sizeof name, "%s, %s", method_names[method], size_name);
        bench_record(bench, name, "us", 1e6 * seconds[method] / 2);
    }
    window_free(&game.window);
    free(game.message);
}

void bench_ping_pong(struct bench *bench)
{
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        play(bench, sizes[i].name, sizes[i].cells);
}
