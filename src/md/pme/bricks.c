/* Moves the points that bricks and pencils share. */
#include "md/pme/state.h"

static struct rows brick_rows(const struct cloud *cloud, int x, int y, int z)
{
    return (struct rows){cloud->brick + (size_t)x * cloud->plane_step +
                             (size_t)y * cloud->row_step + z,
                         cloud->row_step};
}

static struct rows parcel_rows(const struct parcel *parcel, int x, int y, int z)
{
    const int *length = parcel->overlap.length;
    size_t row = (size_t)(x - parcel_label(parcel)->first) * length[1] + y;
    return (struct rows){parcel->at + LABEL_FLOATS + row * length[2] + z, length[2]};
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

/* A pencil holds all y, so a parcel has all of its brick's, in the brick's order. */
static void move_parcel_plane(const struct pme *pme, const struct parcel *parcel,
                              const struct run *along, int x, bool outwards)
{
    const struct overlap *overlap = &parcel->overlap;
    for (int i = 0; i < overlap->run_count[2]; i++) {
        const struct run *z = &overlap->runs[2][i];
        struct rows brick = brick_rows(&pme->cloud, along->brick + x, 0, z->brick);
        struct rows packed = parcel_rows(parcel, along->packed + x, 0, z->packed);
        pme->sheet_kernels->copy_rows(outwards ? packed : brick, outwards ? brick : packed,
                                      overlap->length[1], z->length);
    }
}

static void move_parcels(const struct pme *pme, bool outwards)
{
    const struct parcels *parcels = &pme->routes.sides[HOP_BRICKS][SIDE_NEAR];
    if (parcels->remote_count == 0)
        return;
#pragma omp parallel num_threads(pme->threads)
    for (int i = 0; i < parcels->count; i++) {
        const struct parcel *parcel = &parcels->all[i];
        for (int run = 0; parcel->at && run < parcel->overlap.run_count[0]; run++) {
            const struct run *along = &parcel->overlap.runs[0][run];
#pragma omp for schedule(static, 1) nowait
            for (int x = 0; x < along->length; x++)
                if (holds(pme->charged, along->brick + x))
                    move_parcel_plane(pme, parcel, along, x, outwards);
        }
    }
}

void bricks_pack(struct pme *pme)
{
    const struct parcels *parcels = &pme->routes.sides[HOP_BRICKS][SIDE_NEAR];
    for (int i = 0; i < parcels->count; i++) {
        const struct parcel *parcel = &parcels->all[i];
        int first = planes_before(&parcel->overlap, pme->charged.first);
        int end = planes_before(&parcel->overlap, pme->charged.first + pme->charged.count);
        if (parcel->at)
            *parcel_label(parcel) = (struct range){first, end - first};
    }
    move_parcels(pme, true);
}

void bricks_unpack(struct pme *pme)
{
    move_parcels(pme, false);
}

/* `depth` is the plane's place within the run `x`. */
static void move_plane(const struct pme *pme, const struct parcel *parcel, const struct run *x,
                       int depth, struct rows plane, bool add)
{
    const struct overlap *overlap = &parcel->overlap;
    for (int j = 0; j < overlap->run_count[1]; j++)
        for (int k = 0; k < overlap->run_count[2]; k++) {
            const struct run *y = &overlap->runs[1][j], *z = &overlap->runs[2][k];
            struct rows part = {plane.at + y->pencil * plane.step + z->pencil, plane.step};
            struct rows brick = parcel->at
                                    ? parcel_rows(parcel, x->packed + depth, y->packed, z->packed)
                                    : brick_rows(&pme->cloud, x->brick + depth, y->brick, z->brick);
            if (add)
                pme->sheet_kernels->add_rows(part, brick, y->length, z->length);
            else
                pme->sheet_kernels->copy_rows(brick, part, y->length, z->length);
        }
}

static void visit_plane(const struct pme *pme, int x, struct rows plane, bool add)
{
    const struct parcels *parcels = &pme->routes.sides[HOP_BRICKS][SIDE_FAR];
    for (int i = 0; i < parcels->count; i++) {
        const struct parcel *parcel = &parcels->all[i];
        for (int run = 0; run < parcel->overlap.run_count[0]; run++) {
            const struct run *along = &parcel->overlap.runs[0][run];
            int depth = x - along->pencil;
            bool charged = parcel->at ? holds(*parcel_label(parcel), along->packed + depth)
                                      : holds(pme->charged, along->brick + depth);
            if (charged && depth >= 0 && depth < along->length)
                move_plane(pme, parcel, along, depth, plane, add);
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
