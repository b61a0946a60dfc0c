/* A reduction whose order depends on the ranks' numbers alone: 2i with 2i+1, then pairs of those,
 * and so on.
 *
 * Partial results go up a binomial tree of the nodes, and each node combines whichever are
 * neighbours in that order. The whole comes down the same tree. */
#include "coll/round.h"
#include "datatype/element.h"
#include "util/base.h"
#include "util/log.h"

#include <stdlib.h>

#define LARGEST_OPERAND (64 * KIB)

struct ranks {
    int first, end;
};

struct partial {
    struct ranks ranks;
    char *data;
};

/* A node's children lie 1, 2, 4... beyond it, up to its own distance from its parent. */
static int count_children(const struct node_coll *coll)
{
    int count = 0;
    while (!(coll->node >> count & 1) && coll->node + (1 << count) < coll->nodes)
        count++;
    return count;
}

static int by_first(const void *left, const void *right)
{
    return ((const struct partial *)left)->ranks.first -
           ((const struct partial *)right)->ranks.first;
}

static bool are_siblings(struct ranks left, struct ranks right, int size)
{
    int64_t span = left.end - left.first;
    return left.end == right.first && left.first % (2 * span) == 0 &&
           right.end == smaller(right.first + span, size);
}

/* Returns how many partials are left. */
static int combine(const struct round *round, struct partial *partials, int count)
{
    kernel *function = element_kinds[round->args.element].kernels[round->args.op];
    qsort(partials, count, sizeof *partials, by_first);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        partials[kept++] = partials[i];
        for (; kept > 1; kept--) {
            struct partial *left = &partials[kept - 2], *right = left + 1;
            if (!are_siblings(left->ranks, right->ranks, round->coll.size))
                break;
            if (round->slice.bytes > 0)
                function(left->data, right->data, round->slice.bytes);
            left->ranks.end = right->ranks.end;
        }
    }
    return kept;
}

/* In a message, each partial is its ranks and then its data. */
static int64_t packed_size(const struct round *round)
{
    return (int64_t)sizeof(struct ranks) + round->slice.bytes;
}

static struct coll_msg *pack(const struct round *round, const struct partial *partials, int count)
{
    struct coll_msg *msg = coll_msg_new(count * packed_size(round));
    char *at = msg->data;
    for (int i = 0; i < count; i++, at += packed_size(round)) {
        memcpy(at, &partials[i].ranks, sizeof(struct ranks));
        if (round->slice.bytes > 0)
            memcpy(at + sizeof(struct ranks), partials[i].data, round->slice.bytes);
    }
    return msg;
}

/* A round of no bytes may have no contributions. */
static char *operand_of(const struct round *round, int member)
{
    struct slice slice = round->slice;
    return slice.bytes > 0 ? node_coll_contribution(&round->coll, member) + slice.start : NULL;
}

static struct coll_msg *gather(const struct round *round, struct coll_msg *const *msgs, int count)
{
    const struct node_coll *coll = &round->coll;
    int64_t step = packed_size(round);
    int members = node_coll_population(coll, coll->node), total = members;
    for (int i = 0; i < count; i++) {
        round_expect(msgs[i], msgs[i]->bytes % step == 0);
        total += (int)(msgs[i]->bytes / step);
    }
    struct partial *partials = allocate_or_die(total, sizeof *partials), *next = partials;
    for (int member = 0; member < members; member++) {
        int rank = coll->ranks[coll->first[coll->node] + member];
        *next++ = (struct partial){{rank, rank + 1}, operand_of(round, member)};
    }
    for (int i = 0; i < count; i++) {
        for (int64_t at = 0; at < msgs[i]->bytes; at += step, next++) {
            memcpy(&next->ranks, msgs[i]->data + at, sizeof next->ranks);
            round_expect(msgs[i], next->ranks.first >= 0 && next->ranks.first < next->ranks.end &&
                                      next->ranks.end <= coll->size);
            next->data = msgs[i]->data + at + sizeof next->ranks;
        }
    }
    struct coll_msg *msg = pack(round, partials, combine(round, partials, total));
    free(partials);
    return msg;
}

static void go_up(struct round *round, struct coll_msg *const *msgs, int count)
{
    int node = round->coll.node;
    struct coll_msg *msg = round->args.spoiled ? coll_msg_new(0) : gather(round, msgs, count);
    /* The root's is the result, for its own next stage. */
    round_send(round, node & (node - 1), round->stage + (node == 0), msg);
}

static int one(const struct node_coll *coll)
{
    (void)coll;
    return 1;
}

static void go_down(struct round *round, struct coll_msg *const *msgs, int count)
{
    (void)count;
    const struct node_coll *coll = &round->coll;
    const struct coll_msg *whole = msgs[0];
    round_expect(whole, round->args.spoiled || whole->bytes == packed_size(round));
    for (int child = count_children(coll) - 1; child >= 0; child--) {
        struct coll_msg *copy = coll_msg_new(whole->bytes);
        memcpy(copy->data, whole->data, whole->bytes);
        round_send(round, coll->node + (1 << child), round->stage, copy);
    }
    if (round->args.spoiled)
        return;
    for (int member = 0; member < node_coll_population(coll, coll->node); member++)
        node_coll_deliver(coll, member, round->slice, whole->data + sizeof(struct ranks));
}

static int64_t longest_slice(const struct round *round)
{
    int64_t element = element_kinds[round->args.element].size;
    return LARGEST_OPERAND / element * element;
}

const struct algorithm reduction_algorithm = {longest_slice,
                                              {{count_children, go_up}, {one, go_down}}};
