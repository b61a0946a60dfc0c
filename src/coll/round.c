#include "coll/round.h"

#include "util/log.h"

#include <stdlib.h>

struct parcel *parcel_new(int64_t bytes)
{
    struct parcel *parcel = resize_or_die(NULL, 1, sizeof *parcel + bytes);
    *parcel = (struct parcel){.bytes = bytes};
    return parcel;
}

void round_receive(struct round *round, struct parcel *parcel)
{
    parcel->next = round->parcels;
    round->parcels = parcel;
}

void round_send(struct round *round, int node, int stage, struct parcel *parcel)
{
    parcel->node = round->meeting.node;
    parcel->sender = job.self;
    parcel->stage = stage;
    parcel->slice = round->slice_number;
    parcel->terms = round->terms;
    if (node == round->meeting.node)
        round_receive(round, parcel);
    else
        round->post(round->meeting.leaders[node], round->number, parcel);
}

void round_expect(const struct parcel *parcel, bool is_as_expected)
{
    if (!is_as_expected)
        log_corruption(parcel->sender, "its parcel does not belong to the collective");
}

static int by_node(const void *left, const void *right)
{
    return (*(struct parcel *const *)left)->node - (*(struct parcel *const *)right)->node;
}

static bool is_due(const struct round *round, const struct parcel *parcel)
{
    return parcel->stage == round->stage && parcel->slice == round->slice_number &&
           parcel->terms.reduces == round->terms.reduces;
}

static int count_parcels(const struct round *round)
{
    int count = 0;
    for (const struct parcel *parcel = round->parcels; parcel; parcel = parcel->next)
        count += is_due(round, parcel);
    return count;
}

static void run_stage(struct round *round, const struct stage *stage, int count)
{
    struct parcel **parcels = allocate_or_die(count, sizeof(struct parcel *));
    int taken = 0;
    for (struct parcel **link = &round->parcels; *link && taken < count;) {
        struct parcel *parcel = *link;
        if (is_due(round, parcel)) {
            round_expect(parcel, parcel->node >= 0 && parcel->node < round->meeting.nodes);
            *link = parcel->next;
            parcels[taken++] = parcel;
            terms_merge(&round->terms, parcel->terms);
        } else {
            link = &parcel->next;
        }
    }
    qsort(parcels, count, sizeof(struct parcel *), by_node);
    stage->run(round, parcels, count);
    for (int i = 0; i < count; i++)
        free(parcels[i]);
    free(parcels);
}

static const struct algorithm *algorithm_of(const struct round *round)
{
    return round->terms.reduces ? &reduction_algorithm : &mesh_algorithm;
}

static void cut_slice(struct round *round, int64_t start)
{
    int64_t left = round->terms.spoiled ? 0 : round->terms.bytes - start;
    round->slice.start = start;
    round->slice.bytes = left > 0 ? smaller(left, algorithm_of(round)->longest_slice(round)) : 0;
    round->stage = 0;
}

/* Nodes that disagree on the algorithm would wait for parcels that never come. But the mesh leads
 * from every node to every other, so one that reduces gets a parcel of the mesh, and then joins in.
 * By the end of the mesh all know. They then finish the reduction too, which leaves no parcel on
 * its way. */
static void join_mesh_if_mixed(struct round *round)
{
    if (!round->terms.reduces || round->terms.mixed)
        return;
    const struct parcel *parcel = round->parcels;
    while (parcel && parcel->terms.reduces)
        parcel = parcel->next;
    if (!parcel)
        return;
    round->terms.mixed = round->terms.spoiled = true;
    round->terms.reduces = false;
    round->paused_stage = round->stage;
    round->stage = 0;
}

/* After an algorithm's last stage. Returns false if nothing follows. */
static bool go_on(struct round *round)
{
    if (round->terms.mixed && !round->terms.reduces) {
        round->terms.reduces = true;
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
        round->is_open = meeting_open(&round->meeting, round->place, round->number);
        if (!round->is_open)
            return ROUND_WAITS;
        round->terms = meeting_terms(&round->meeting);
        cut_slice(round, 0);
    }
    join_mesh_if_mixed(round);
    const struct stage *stage = &algorithm_of(round)->stages[round->stage];
    int count = stage->parcels(&round->meeting);
    if (count_parcels(round) < count)
        return ROUND_WAITS;
    run_stage(round, stage, count);
    round->stage++;
    if (stage[1].run || go_on(round))
        return ROUND_MOVED;
    round_expect(round->parcels, !round->parcels);
    meeting_dismiss(&round->meeting, round->terms.spoiled);
    return ROUND_OVER;
}
