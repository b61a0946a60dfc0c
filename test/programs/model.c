/* A random RMA program, checked against a sequential model. The argument is the seed.
 *
 * Every rank draws the whole program, applies all of it to its own copy of everyone's memory, and
 * issues its share. Each epoch cuts the windows into regions, and uses each in a way whose outcome
 * the order of each origin's calls fixes, however the ranks interleave. With TEST_STALLS, ranks
 * also stop calling MPI now and then. */
#include "board.h"
#include "calls.h"
#include "elements.h"

#include <time.h>

enum { WINDOW_BYTES = 768 * KIB, EPOCHS = 24, REGIONS = 8, STEPS = 4, BURST = 150, WIDEST = 8 };
enum epoch { FENCE, POST_AND_START, LOCK_ALL, SHARED_LOCKS, ONE_LOCK_AT_A_TIME, KINDS_OF_EPOCH };

/* After the regions comes a word that counts the exclusive locks. */
enum { ALL_BYTES = WINDOW_BYTES + sizeof(long) };

static uint64_t state;
static MPI_Win win;
static enum epoch epoch;
static int unchecked; /* MPI_MODE_NOCHECK or 0 */
static char *model[MAX_RANKS];
static MPI_Aint bases[MAX_RANKS]; /* the displacement of each rank's first byte */

struct region {
    int target, elements;
    MPI_Aint start;
    const struct element *element;
};

/* Element i of a transfer is at places[i], counted in elements. */
struct pattern {
    int *places, span;
    struct items items;
};

/* What our operations of this epoch still need. */
static struct pending {
    char *origin, *result, *expected;
    size_t bytes;
    MPI_Request request;
    char label[100];
} pending[MAX_RANKS * REGIONS * BURST];
static int pending_count;

static int below(int limit)
{
    return random_below(&state, limit);
}

/* For up to 8 ms, asleep or computing. Each rank draws its own. */
static void stall(int one_in)
{
    static uint64_t own;
    if (!own)
        own = 1 + numeric_argument() * MAX_RANKS + rank;
    if (!getenv("TEST_STALLS") || random_below(&own, one_in))
        return;
    int microseconds = 1 << random_below(&own, 14);
    if (random_below(&own, 2))
        usleep(microseconds);
    else
        for (clock_t end = clock() + microseconds * (CLOCKS_PER_SEC / 1000000); clock() < end;)
            continue;
}

/* From 1 to `limit`, with every order of magnitude about as likely. */
static int magnitude(int limit)
{
    int ceiling = 1 << below(18);
    return 1 + below(ceiling < limit ? ceiling : limit);
}

static const struct element *draw_element(void)
{
    for (;;) {
        const struct element *element = &elements[below(LENGTH(elements))];
        if (element->group == C_INTEGER && element->parts[0].encoding == UNSIGNED)
            return element;
    }
}

/* These all commute on unsigned integers. */
static MPI_Op draw_operator(void)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN, MPI_BAND, MPI_BOR, MPI_BXOR};
    return ops[below(LENGTH(ops))];
}

/* Lays `count` elements out in at most `room`: in a row, with a stride, or with random gaps. */
static struct pattern draw_pattern(int count, int room, MPI_Datatype element)
{
    struct pattern pattern = {allocate(count * sizeof(int)), count, {count, element}};
    int kind = count > 1 ? below(3) : 0, block = magnitude(count), spare = room - count;
    while (count % block)
        block--;
    int blocks = count / block, gap = kind ? below(1 + spare / blocks) : 0;
    int *starts = allocate(blocks * sizeof *starts);
    for (int i = 0; i < blocks; i++) {
        starts[i] = i * (block + gap) + (kind == 2 ? below(gap + 1) : 0);
        for (int j = 0; j < block; j++)
            pattern.places[i * block + j] = starts[i] + j;
    }
    pattern.span = starts[blocks - 1] + block;
    if (kind == 1)
        MPI_Type_vector(blocks, block, block + gap, element, &pattern.items.type);
    if (kind == 2)
        MPI_Type_create_indexed_block(blocks, block, starts, element, &pattern.items.type);
    if (kind)
        pattern.items = (struct items){1, committed(pattern.items.type)};
    free(starts);
    return pattern;
}

static void free_pattern(struct pattern *pattern, MPI_Datatype element)
{
    if (pattern->items.type != element)
        MPI_Type_free(&pattern->items.type);
    free(pattern->places);
}

static void apply(const struct element *element, MPI_Op op, char *word, const char *operand)
{
    struct part part = element->parts[0];
    struct value old = {{load_part(part, word)}}, incoming = {{load_part(part, operand)}};
    store(element, word, reduce(element, op, old, incoming));
}

/* Draws the rest of one operation. `op` counts only for a call that takes one. */
static void step(const struct region *region, int origin, enum call call, MPI_Op op)
{
    MPI_Datatype type = region->element->type;
    int width = region->element->parts[0].bytes;
    int count = calls[call].single ? 1 : 1 + below(region->elements);
    struct pattern remote = draw_pattern(count, region->elements, type);
    struct pattern local = draw_pattern(count, 2 * count, type);
    MPI_Aint at = region->start + below(region->elements - remote.span + 1) * width;
    char *target = model[region->target] + at, comparand[WIDEST];

    /* The comparand lives behind the operands, since it too must outlast the call. */
    size_t bytes = local.span * width;
    struct pending p = {
        allocate(bytes + WIDEST), allocate(bytes), allocate(bytes), bytes, MPI_REQUEST_NULL, ""};
    fill_random(p.origin, bytes, random_next(&state));
    memcpy(comparand, below(2) ? target : p.origin, width);
    memcpy(p.origin + bytes, comparand, width);

    if (calls[call].only != MPI_OP_NULL)
        op = calls[call].only;
    bool writes =
        op != MPI_NO_OP && (call != COMPARE_AND_SWAP || !memcmp(target, comparand, width));
    for (int i = 0; i < count; i++) {
        char *word = target + remote.places[i] * width;
        if (calls[call].fetches && origin == rank)
            memcpy(p.expected + local.places[i] * width, word, width);
        if (writes)
            apply(region->element, op, word, p.origin + local.places[i] * width);
    }

    if (origin == rank) {
        snprintf(p.label, sizeof p.label, "%s of %d %s at %ld of rank %d", calls[call].name, count,
                 region->element->name, (long)at, region->target);
        p.request = launch(call, &(struct arguments){p.origin, p.origin + bytes, p.result,
                                                     local.items, remote.items, region->target,
                                                     bases[region->target] + at, op, win});
        pending[pending_count++] = p;
        stall(50);
    } else {
        free(p.origin);
        free(p.result);
        free(p.expected);
    }
    free_pattern(&remote, type);
    free_pattern(&local, type);
}

static bool is_passive(void)
{
    return epoch >= LOCK_ALL;
}

static enum call draw_call(void)
{
    return below(is_passive() ? CALLS : RPUT);
}

/* One origin has the region. Its calls keep their order, with or without a flush. */
static void use_alone(const struct region *region)
{
    int origin = below(size);
    for (int i = 0; i < STEPS; i++) {
        enum call call = draw_call();
        if (below(4) == 0 && is_passive() && origin == rank)
            MPI_Win_flush(region->target, win);
        MPI_Op choices[] = {draw_operator(), MPI_REPLACE, MPI_NO_OP};
        step(region, origin, call, choices[below(calls[call].fetches ? 3 : 2)]);
    }
}

static void update_together(const struct region *region)
{
    MPI_Op op = draw_operator();
    for (int i = 0; i < STEPS; i++) {
        int origin = below(size);
        step(region, origin, is_passive() && below(2) ? RACCUMULATE : ACCUMULATE, op);
    }
}

static void read_together(const struct region *region)
{
    for (int i = 0; i < STEPS; i++) {
        int origin = below(size);
        enum call call = draw_call();
        if (calls[call].fetches && call != COMPARE_AND_SWAP)
            step(region, origin, call, MPI_NO_OP);
    }
}

/* Short calls, which may share messages, keep their order with one another and with the
 * occasional long one. */
static void use_in_a_burst(const struct region *region)
{
    int origin = below(size), width = region->element->parts[0].bytes;
    for (int left = magnitude(BURST); left > 0; left--) {
        struct region part = *region;
        if (below(50)) {
            part.elements = magnitude(region->elements < 80 ? region->elements : 80);
            int room = region->elements - part.elements;
            part.start += below(1 + (room < 100 ? room : 100)) * width;
        }
        enum call call = draw_call();
        MPI_Op choices[] = {draw_operator(), MPI_REPLACE, MPI_NO_OP};
        step(&part, origin, call, choices[below(calls[call].fetches ? 3 : 2)]);
    }
}

/* Short calls of every kind from every origin, each on a piece of its own. */
static void share_in_a_burst(const struct region *region)
{
    struct region part = *region;
    for (int left = magnitude(BURST), room = region->elements; left > 0 && room > 0; left--) {
        part.elements = magnitude(room < 80 ? room : 80);
        int origin = below(size);
        enum call call = draw_call();
        step(&part, origin, call, draw_operator());
        part.start += part.elements * region->element->parts[0].bytes;
        room -= part.elements;
    }
}

static void use_window_of(int target)
{
    void (*const uses[])(const struct region *) = {use_alone,     use_alone,      update_together,
                                                   read_together, use_in_a_burst, share_in_a_burst};
    MPI_Aint start = WIDEST * below(WINDOW_BYTES / WIDEST / 4);
    for (int i = 0; i < REGIONS && start < WINDOW_BYTES; i++) {
        struct region region = {.target = target, .start = start, .element = draw_element()};
        int width = region.element->parts[0].bytes;
        region.elements = magnitude((WINDOW_BYTES - start) / width);
        uses[below(LENGTH(uses))](&region);
        start += (region.elements * width + WIDEST - 1) / WIDEST * WIDEST;
    }
}

/* Without atomic calls, so that only the lock keeps the count right. */
static void count_lock(int target)
{
    long count;
    MPI_Aint at = bases[target] + WINDOW_BYTES;
    get_longs(&count, 1, target, at, win);
    MPI_Win_flush(target, win);
    stall(4);
    count++;
    put_longs(&count, 1, target, at, win);
    MPI_Win_flush_local(target, win);
}

static void use_under_a_lock(int target)
{
    bool exclusive = false;
    for (int origin = 0; origin < size; origin++) {
        bool is_exclusive = below(3);
        *(long *)(model[target] + WINDOW_BYTES) += is_exclusive;
        exclusive |= is_exclusive && origin == rank;
    }
    MPI_Win_lock(exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, win);
    if (exclusive)
        count_lock(target);
    use_window_of(target);
    MPI_Win_unlock(target, win);
}

static void open_epoch(MPI_Group everyone)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (epoch == POST_AND_START) {
        MPI_Win_post(everyone, unchecked, win);
        if (unchecked)
            barrier();
        MPI_Win_start(everyone, unchecked, win);
    } else if (epoch == LOCK_ALL) {
        MPI_Win_lock_all(unchecked, win);
    } else if (epoch == SHARED_LOCKS) {
        for (int target = 0; target < size; target++)
            MPI_Win_lock(MPI_LOCK_SHARED, target, unchecked, win);
    }
}

static void close_epoch(void)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (epoch == POST_AND_START) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else if (epoch == LOCK_ALL) {
        MPI_Win_unlock_all(win);
    } else if (epoch == SHARED_LOCKS) {
        for (int target = 0; target < size; target++)
            MPI_Win_unlock(target, win);
    }
    if (is_passive())
        barrier();
}

static void check_results(int round)
{
    for (struct pending *p = pending; p < pending + pending_count; p++) {
        describe("epoch %d of kind %d: %s", round, epoch, p->label);
        MPI_Wait(&p->request, MPI_STATUS_IGNORE);
        CHECK_BYTES(p->result, p->expected, p->bytes);
        free(p->origin);
        free(p->result);
        free(p->expected);
    }
    pending_count = 0;
}

/* Each origin has its own. */
static void choose_priority(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    uint64_t urgent = random_next(&state);
    urgent &= random_next(&state);
    MPI_Info_set(info, "wraith_priority", urgent >> rank & 1 ? "urgent" : "normal");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
}

static void run_program(char *mine)
{
    MPI_Group everyone;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    state = numeric_argument();
    for (int target = 0; target < size; target++) {
        model[target] = allocate(ALL_BYTES);
        fill_random(model[target], WINDOW_BYTES, random_next(&state));
    }
    memcpy(mine, model[rank], ALL_BYTES);

    for (int round = 0; round < EPOCHS; round++) {
        barrier();
        choose_priority();
        epoch = below(KINDS_OF_EPOCH);
        unchecked = below(4) ? 0 : MPI_MODE_NOCHECK;
        stall(4);
        open_epoch(everyone);
        for (int target = 0; target < size; target++)
            (epoch == ONE_LOCK_AT_A_TIME ? use_under_a_lock : use_window_of)(target);
        stall(4);
        close_epoch();
        check_results(round);
        describe("epoch %d of kind %d: the window", round, epoch);
        CHECK_BYTES(mine, model[rank], ALL_BYTES);
    }
    MPI_Win_free(&win);
    MPI_Group_free(&everyone);
    for (int target = 0; target < size; target++)
        free(model[target]);
}

static void random_program(void)
{
    run_program(window_on(MPI_COMM_WORLD, ALL_BYTES, 1, &win));
}

static void on_a_dynamic_window(void)
{
    char *mine = allocate(ALL_BYTES);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    MPI_Win_attach(win, mine, ALL_BYTES);
    MPI_Get_address(mine, &bases[rank]);
    MPI_Allgather(MPI_IN_PLACE, 1, MPI_AINT, bases, 1, MPI_AINT, MPI_COMM_WORLD);
    run_program(mine);
    free(mine);
}

int main(int argc, char **argv)
{
    publish_pid();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(random_program), CASE(on_a_dynamic_window));
}
