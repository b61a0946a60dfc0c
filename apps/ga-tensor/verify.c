/* Freivalds' check, in integers modulo 2^64. Each index of the result gets random odd weights w,
 * and for C[m,n] = sum_k A[m,k] B[k,n]
 *
 *     sum_mn w[m] w[n] C[m,n] = sum_k (sum_m w[m] A[m,k]) (sum_n w[n] B[k,n]).
 *
 * This covers every element at the cost of reading each tensor once. The right side comes from the
 * operands' formula, so it depends on no one-sided operation. */
#include "verify.h"

#include <ga-mpi.h>
#include <ga.h>
#include <math.h>
#include <stdlib.h>

#include "failure.h"

static uint64_t weight_of(int label, int64_t coordinate)
{
    return scramble(~(uint64_t)(coordinate * MOST_LABELS + label)) | 1;
}

static uint64_t weight_at(const int64_t *position, const struct indices *indices, unsigned weighted)
{
    uint64_t weight = 1;
    for (int i = 0; i < indices->count; i++)
        if (weighted & 1u << indices->label[i])
            weight *= weight_of(indices->label[i], position[indices->label[i]]);
    return weight;
}

/* Sums over the labels that only this operand has, with the shared ones fixed by `position`. */
static uint64_t operand_sum(const struct plan *plan, enum tensor_name name,
                            const struct indices *shared, int64_t *position)
{
    const struct indices *indices = &plan->expression.of[name];
    unsigned weighted = indices_set(&plan->expression.of[TENSOR_C]);
    struct indices own = {0};
    indices_append(&own, indices, ~indices_set(shared));
    int64_t stride[MOST_LABELS];
    box_strides(&plan->tiling.whole, indices, stride);
    int64_t base = position_offset(position, shared, stride);
    uint64_t sum = 0;
    do
        sum += weight_at(position, &own, weighted) *
               (int64_t)tensor_value(name, base + position_offset(position, &own, stride));
    while (box_step(&plan->tiling.whole, &own, position));
    return sum;
}

static uint64_t expected_share(const struct plan *plan)
{
    const struct indices *of = plan->expression.of;
    struct indices shared = {0};
    indices_append(&shared, &of[TENSOR_A], indices_set(&of[TENSOR_B]));
    int rank = GA_Nodeid(), ranks = GA_Nnodes();
    int64_t position[MOST_LABELS] = {0}, turn = 0;
    uint64_t sum = 0;
    do {
        if (turn++ % ranks == rank)
            sum += weight_at(position, &shared, indices_set(&of[TENSOR_C])) *
                   operand_sum(plan, TENSOR_A, &shared, position) *
                   operand_sum(plan, TENSOR_B, &shared, position);
    } while (box_step(&plan->tiling.whole, &shared, position));
    return sum;
}

/* Counts the elements that are not whole numbers in `malformed`. */
static uint64_t tile_sum(const struct indices *labels, const struct tensor *result,
                         const struct box *box, const double *tile, uint64_t *malformed)
{
    int64_t position[MOST_LABELS] = {0};
    uint64_t sum = 0;
    do {
        uint64_t weight = 1;
        for (int i = 0; i < labels->count; i++)
            weight *= weight_of(labels->label[i], box->start[i] + position[i]);
        double value = *tile++;
        if (fabs(value) < 0x1p53 && value == (double)(int64_t)value)
            sum += weight * (int64_t)value;
        else
            ++*malformed;
    } while (box_step(box, &result->axes, position));
    return sum;
}

bool verify(const struct plan *plan, const struct tensor *result)
{
    enum { DIFFERENCE, MALFORMED, TOTALS };
    uint64_t totals[TOTALS] = {0};
    double *tile = allocate(box_volume(&result->tiling.largest, &result->axes), sizeof *tile);
    int64_t tiles = tiling_count(&result->tiling, &result->axes);
    for (int64_t number = 0; number < tiles; number++) {
        struct box box = tiling_box(&result->tiling, &result->axes, number);
        if (!tensor_owns(result, &box))
            continue;
        tensor_get(result, &box, tile);
        totals[DIFFERENCE] +=
            tile_sum(&plan->expression.of[TENSOR_C], result, &box, tile, &totals[MALFORMED]);
    }
    free(tile);
    totals[DIFFERENCE] -= expected_share(plan);
    GA_Sync();
    MPI_Allreduce(MPI_IN_PLACE, totals, TOTALS, MPI_UINT64_T, MPI_SUM, GA_MPI_Comm());
    return totals[DIFFERENCE] == 0 && totals[MALFORMED] == 0;
}
