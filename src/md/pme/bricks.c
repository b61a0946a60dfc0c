/* Moves the points that bricks and pencils share. */
#include "md/pme/state.h"

static struct rows brick_rows(const struct spreader *spreader, int x, int y, int z)
{
    return (struct rows){spreader->brick + (size_t)x * spreader->plane_step +
                             (size_t)y * spreader->row_step + z,
                         spreader->row_step};
}

static struct rows message_rows(const struct message *message, int x, int y, int z)
{
    const int *length = message->overlap.length;
    size_t row = (size_t)(x - message_label(message)->first) * length[1] + y;
    return (struct rows){message->at + LABEL_FLOATS + row * length[2] + z, length[2]};
}

static bool holds(struct range range, int x)
{
    return x >= range.first && x < range.first + range.count;
}

/* How many of the overlap's planes come before plane x of the brick. */
static int planes_before(const struct overlap *overlap, int x)
{
    int count = 0;
    for (int i = 0; i < overlap->run_count[0]; i++) {
        const struct run *run = &overlap->runs[0][i];
        if (x > run->brick)
            count += x - run->brick < run->length ? x - run->brick : run->length;
    }
    return count;
}

/* A pencil holds all y, so a message has all of its brick's, in the brick's order. */
static void move_message_plane(const struct pme *pme, const struct message *message,
                               const struct run *along, int x, bool outwards)
{
    const struct overlap *overlap = &message->overlap;
    for (int i = 0; i < overlap->run_count[2]; i++) {
        const struct run *z = &overlap->runs[2][i];
        struct rows brick = brick_rows(&pme->spreader, along->brick + x, 0, z->brick);
        struct rows packed = message_rows(message, along->packed + x, 0, z->packed);
        pme->solve_kernels->copy_rows(outwards ? packed : brick, outwards ? brick : packed,
                                      overlap->length[1], z->length);
    }
}

static void move_messages(const struct pme *pme, bool outwards)
{
    const struct messages *messages = &pme->routes.sides[HOP_BRICKS][SIDE_NEAR];
    if (messages->remote_count == 0)
        return;
#pragma omp parallel num_threads(pme->threads)
    for (int i = 0; i < messages->count; i++) {
        const struct message *message = &messages->all[i];
        for (int run = 0; message->at && run < message->overlap.run_count[0]; run++) {
            const struct run *along = &message->overlap.runs[0][run];
#pragma omp for schedule(static, 1) nowait
            for (int x = 0; x < along->length; x++)
                if (holds(pme->charged, along->brick + x))
                    move_message_plane(pme, message, along, x, outwards);
        }
    }
}

void bricks_pack(struct pme *pme)
{
    const struct messages *messages = &pme->routes.sides[HOP_BRICKS][SIDE_NEAR];
    for (int i = 0; i < messages->count; i++) {
        const struct message *message = &messages->all[i];
        int first = planes_before(&message->overlap, pme->charged.first);
        int end = planes_before(&message->overlap, pme->charged.first + pme->charged.count);
        if (message->at)
            *message_label(message) = (struct range){first, end - first};
    }
    move_messages(pme, true);
}

void bricks_unpack(struct pme *pme)
{
    move_messages(pme, false);
}

/* `depth` is the plane's place within the run `x`. */
static void move_plane(const struct pme *pme, const struct message *message, const struct run *x,
                       int depth, struct rows plane, bool add)
{
    const struct overlap *overlap = &message->overlap;
    for (int j = 0; j < overlap->run_count[1]; j++)
        for (int k = 0; k < overlap->run_count[2]; k++) {
            const struct run *y = &overlap->runs[1][j], *z = &overlap->runs[2][k];
            struct rows part = {plane.at + y->pencil * plane.step + z->pencil, plane.step};
            struct rows brick =
                message->at ? message_rows(message, x->packed + depth, y->packed, z->packed)
                            : brick_rows(&pme->spreader, x->brick + depth, y->brick, z->brick);
            if (add)
                pme->solve_kernels->add_rows(part, brick, y->length, z->length);
            else
                pme->solve_kernels->copy_rows(brick, part, y->length, z->length);
        }
}

static void visit_plane(const struct pme *pme, int x, struct rows plane, bool add)
{
    const struct messages *messages = &pme->routes.sides[HOP_BRICKS][SIDE_FAR];
    for (int i = 0; i < messages->count; i++) {
        const struct message *message = &messages->all[i];
        for (int run = 0; run < message->overlap.run_count[0]; run++) {
            const struct run *along = &message->overlap.runs[0][run];
            int depth = x - along->pencil;
            bool charged = message->at ? holds(*message_label(message), along->packed + depth)
                                       : holds(pme->charged, along->brick + depth);
            if (charged && depth >= 0 && depth < along->length)
                move_plane(pme, message, along, depth, plane, add);
        }
    }
}

void bricks_add_to_plane(const struct pme *pme, int x, struct rows plane)
{
    visit_plane(pme, x, plane, true);
}

void bricks_take_from_plane(const struct pme *pme, int x, struct rows plane)
{
    visit_plane(pme, x, plane, false);
}
