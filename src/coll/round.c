#include "coll/round.h"

#include "util/log.h"

#include <stdlib.h>

struct coll_msg *coll_msg_new(int64_t bytes)
{
    struct coll_msg *msg = resize_or_die(NULL, 1, sizeof *msg + bytes);
    *msg = (struct coll_msg){.bytes = bytes};
    return msg;
}

void round_receive(struct round *round, struct coll_msg *msg)
{
    msg->next = round->msgs;
    round->msgs = msg;
}

void round_send(struct round *round, int node, int stage, struct coll_msg *msg)
{
    msg->node = round->coll.node;
    msg->sender = job.self;
    msg->stage = stage;
    msg->slice = round->slice_number;
    msg->args = round->args;
    if (node == round->coll.node)
        round_receive(round, msg);
    else
        round->post(round->context, round->coll.leaders[node], round->number, msg);
}

void round_expect(const struct coll_msg *msg, bool is_as_expected)
{
    if (!is_as_expected)
        log_corruption(msg->sender, "its data does not belong to the collective");
}

static int by_node(const void *left, const void *right)
{
    return (*(struct coll_msg *const *)left)->node - (*(struct coll_msg *const *)right)->node;
}

static bool is_due(const struct round *round, const struct coll_msg *msg)
{
    return msg->stage == round->stage && msg->slice == round->slice_number &&
           msg->args.reduces == round->args.reduces;
}

static int count_msgs(const struct round *round)
{
    int count = 0;
    for (const struct coll_msg *msg = round->msgs; msg; msg = msg->next)
        count += is_due(round, msg);
    return count;
}

static void run_stage(struct round *round, const struct stage *stage, int count)
{
    struct coll_msg **msgs = allocate_or_die(count, sizeof(struct coll_msg *));
    int taken = 0;
    for (struct coll_msg **link = &round->msgs; *link && taken < count;) {
        struct coll_msg *msg = *link;
        if (is_due(round, msg)) {
            round_expect(msg, msg->node >= 0 && msg->node < round->coll.nodes);
            *link = msg->next;
            msgs[taken++] = msg;
            coll_args_merge(&round->args, msg->args);
        } else {
            link = &msg->next;
        }
    }
    qsort(msgs, count, sizeof(struct coll_msg *), by_node);
    stage->run(round, msgs, count);
    for (int i = 0; i < count; i++)
        free(msgs[i]);
    free(msgs);
}

static const struct algorithm *algorithm_of(const struct round *round)
{
    return round->args.reduces ? &reduction_algorithm : &mesh_algorithm;
}

static void cut_slice(struct round *round, int64_t start)
{
    int64_t left = round->args.spoiled ? 0 : round->args.bytes - start;
    round->slice.start = start;
    round->slice.bytes = left > 0 ? smaller(left, algorithm_of(round)->longest_slice(round)) : 0;
    round->stage = 0;
}

/* Nodes that disagree on the algorithm would wait for messages that never come. But the mesh leads
 * from every node to every other, so one that reduces gets a message of the mesh, and then joins
 * in. By the end of the mesh all know. They then finish the reduction too, which leaves no message
 * on its way. */
static void join_mesh_if_mixed(struct round *round)
{
    if (!round->args.reduces || round->args.mixed)
        return;
    const struct coll_msg *msg = round->msgs;
    while (msg && msg->args.reduces)
        msg = msg->next;
    if (!msg)
        return;
    round->args.mixed = round->args.spoiled = true;
    round->args.reduces = false;
    round->paused_stage = round->stage;
    round->stage = 0;
}

/* After an algorithm's last stage. Returns false if nothing follows. */
static bool go_on(struct round *round)
{
    if (round->args.mixed && !round->args.reduces) {
        round->args.reduces = true;
        round->stage = round->paused_stage;
        return true;
    }
    round->slice_number++;
    cut_slice(round, round->slice.start + round->slice.bytes);
    return round->slice.bytes > 0;
}

enum round_step round_step(struct round *round)
{
    if (!round->is_open) {
        round->is_open = node_coll_open(&round->coll, round->place, round->number);
        if (!round->is_open)
            return ROUND_WAITS;
        round->args = node_coll_args(&round->coll);
        cut_slice(round, 0);
    }
    join_mesh_if_mixed(round);
    const struct stage *stage = &algorithm_of(round)->stages[round->stage];
    int count = stage->msgs(&round->coll);
    if (count_msgs(round) < count)
        return ROUND_WAITS;
    run_stage(round, stage, count);
    round->stage++;
    if (stage[1].run || go_on(round))
        return ROUND_MOVED;
    round_expect(round->msgs, !round->msgs);
    node_coll_finish(&round->coll, round->args.spoiled);
    return ROUND_OVER;
}
