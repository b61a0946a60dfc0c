#include "win/round.h"

#include "node/log.h"

#include <stdlib.h>

struct parcel *parcel_new(int64_t bytes)
{
    struct parcel *parcel = resize_or_die(NULL, 1, sizeof *parcel + bytes);
    parcel->bytes = bytes;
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

static int count_parcels(const struct round *round)
{
    int count = 0;
    for (const struct parcel *parcel = round->parcels; parcel; parcel = parcel->next)
        count += parcel->stage == round->stage;
    return count;
}

static void run_stage(struct round *round, const struct stage *stage, int count)
{
    struct parcel **parcels = allocate_or_die(count, sizeof(struct parcel *));
    int taken = 0;
    for (struct parcel **link = &round->parcels; *link && taken < count;) {
        struct parcel *parcel = *link;
        if (parcel->stage == round->stage) {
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

enum round_step round_step(struct round *round)
{
    if (!round->is_open) {
        round->is_open = meeting_open(&round->meeting, round->place, round->number);
        if (!round->is_open)
            return ROUND_WAITS;
        round->terms = meeting_terms(&round->meeting);
    }
    const struct stage *stage =
        (round->terms.reduces ? reduction_stages : mesh_stages) + round->stage;
    int count = stage->parcels(&round->meeting);
    if (count_parcels(round) < count)
        return ROUND_WAITS;
    run_stage(round, stage, count);
    round->stage++;
    if (stage[1].run)
        return ROUND_MOVED;
    round_expect(round->parcels, !round->parcels);
    return ROUND_OVER;
}
