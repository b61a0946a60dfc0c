#include "redirect/channel.h"

#include "redirect/check.h"
#include "redirect/origin.h"
#include "redirect/route.h"
#include "util/log.h"

#include <limits.h>
#include <stdlib.h>

/* One transfer for each other node comes first, and then one for each target on this node. */
struct channel {
    struct window *window; /* NULL once that has been freed */
    struct channel *next, **link;
    enum operation_kind kind;
    int highest_counter;
    int remote_count, count;
    struct transfer *transfers;
    struct recipient *recipients;
};

struct member {
    int node; /* INT_MAX for ours */
    int position;
    int64_t offset;
};

static int by_node(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->node != b->node ? (a->node < b->node ? -1 : 1) : a->position - b->position;
}

static void release(struct channel *channel)
{
    for (int i = 0; i < channel->count; i++)
        transfer_release(&channel->transfers[i]);
    free(channel->transfers);
    free(channel->recipients);
}

static int check_member(const struct window *window, const struct transfer *model,
                        struct target_list targets, struct member *member)
{
    struct transfer trial;
    transfer_copy(&trial, model);
    trial.rank = targets.ranks[member->position];
    int error = window_check_rank(window, trial.rank);
    if (!error)
        error = check_counter_or_none(window, targets.counters[member->position]);
    if (!error)
        error = check_place(window, targets.displacements[member->position], &trial);
    if (!error) {
        member->offset = trial.target.offset;
        member->node = window_is_near(window, trial.rank)
                           ? INT_MAX
                           : job.processes[window_process(window, trial.rank)].node;
    }
    transfer_release(&trial);
    return error;
}

static bool shares_transfer(const struct member *members, int first, int other)
{
    return other > first && members[other].node == members[first].node &&
           members[other].node != INT_MAX && other - first < MESSAGE_RECIPIENTS;
}

static int count_transfers(const struct member *members, int count)
{
    int transfers = 0;
    for (int i = 0, first = 0; i < count; i++) {
        if (!shares_transfer(members, first, i)) {
            first = i;
            transfers++;
        }
    }
    return transfers;
}

static void group(struct channel *channel, const struct transfer *model, struct target_list targets,
                  const struct member *members, int count)
{
    const struct window *window = channel->window;
    for (int i = 0, first = 0; i < count; i++) {
        int position = members[i].position, counter = targets.counters[position];
        int rank = targets.ranks[position];
        channel->highest_counter = (int)larger(channel->highest_counter, counter);
        if (shares_transfer(members, first, i)) {
            channel->recipients[i] = (struct recipient){window_process(window, rank), counter,
                                                        window_control(window, rank),
                                                        members[i].offset - members[first].offset};
            channel->transfers[channel->count - 1].other_count++;
            continue;
        }
        first = i;
        struct transfer *transfer = &channel->transfers[channel->count++];
        transfer_copy(transfer, model);
        transfer->rank = rank;
        transfer->counter = counter;
        transfer->others = &channel->recipients[i + 1];
        check_place(window, targets.displacements[position], transfer);
        channel->remote_count += members[i].node != INT_MAX;
    }
}

static int check_targets(struct target_list targets)
{
    if (targets.count < 0)
        return FAIL(MPI_ERR_COUNT, "the number of targets, %d, is negative", targets.count);
    if (targets.count > 0 && (!targets.ranks || !targets.displacements || !targets.counters))
        return FAIL(MPI_ERR_ARG, "an array of ranks, displacements or counters is NULL");
    return MPI_SUCCESS;
}

/* The caller releases the channel, even after a failure. */
static int plan(struct channel *channel, struct window *window, const struct operation *operation,
                struct target_list targets)
{
    *channel =
        (struct channel){.window = window, .kind = operation->kind, .highest_counter = NO_COUNTER};
    int error = check_targets(targets);
    if (error)
        return error;
    struct transfer model;
    transfer_clear(&model, MPI_PROC_NULL);
    model.counted = true;
    error = check_operands(operation, &model);
    struct member *members = allocate_or_die(targets.count, sizeof *members);
    int count = 0;
    for (int i = 0; i < targets.count && !error; i++) {
        members[count].position = i;
        if (targets.ranks[i] != MPI_PROC_NULL)
            error = check_member(window, &model, targets, &members[count++]);
    }
    if (!error) {
        qsort(members, count, sizeof *members, by_node);
        channel->recipients = resize_or_die(NULL, count, sizeof *channel->recipients);
        channel->transfers =
            resize_or_die(NULL, count_transfers(members, count), sizeof *channel->transfers);
        group(channel, &model, targets, members, count);
    }
    free(members);
    transfer_release(&model);
    return error;
}

static int send_transfers(const struct channel *channel, int first, int end, bool more_follow)
{
    int error = MPI_SUCCESS;
    for (int i = first; i < end && !error; i++)
        error = route_operation(channel->window, channel->kind, &channel->transfers[i], NULL,
                                more_follow);
    return error;
}

/* The other nodes' data travels while we write our own. Sets `last` to the last one worked on. */
static int start(int count, struct channel *const *list, const struct channel **last)
{
    int error = MPI_SUCCESS;
    bool remote = false;
    /* The counters may have been set anew since the plan was made. */
    for (int i = 0; i < count && !error; i++) {
        *last = list[i];
        error = check_counter_or_none(list[i]->window, list[i]->highest_counter);
    }
    for (int i = 0; i < count && !error; i++) {
        remote |= list[i]->remote_count > 0;
        error = send_transfers(*last = list[i], 0, list[i]->remote_count, count > 1);
    }
    if (remote) {
        origin_send_held((*last)->window->origin);
        request_pay_rings(&(*last)->window->origin->requests);
    }
    for (int i = 0; i < count && !error; i++)
        error = send_transfers(*last = list[i], list[i]->remote_count, list[i]->count, false);
    for (int i = 0; i < count && remote; i++)
        if (list[i]->remote_count > 0)
            route_finish_counted(list[i]->window);
    return error;
}

int channel_send_once(struct window *window, const struct operation *operation,
                      struct target_list targets)
{
    struct channel channel, *list = &channel;
    int error = plan(&channel, window, operation, targets);
    if (!error)
        error = start(1, &list, &(const struct channel *){NULL});
    release(&channel);
    return error;
}

int channel_open(struct window *window, const struct operation *operation,
                 struct target_list targets, wraith_channel *handle)
{
    struct origin *origin = window->origin;
    if (!handle)
        return FAIL(MPI_ERR_ARG, "the pointer to the channel is NULL");
    *handle = WRAITH_CHANNEL_NULL;
    struct channel *channel = allocate_or_die(1, sizeof *channel);
    int error = plan(channel, window, operation, targets);
    if (error) {
        release(channel);
        free(channel);
        return error;
    }
    channel->next = window->channels;
    if (channel->next)
        channel->next->link = &channel->next;
    channel->link = &window->channels;
    window->channels = channel;
    /* A number is not soon reused, so that a stale handle is an error. */
    do
        origin->last_channel = origin->last_channel % INT_MAX + 1;
    while (map_find(&origin->channels, origin->last_channel));
    map_put(&origin->channels, *handle = origin->last_channel, channel);
    return MPI_SUCCESS;
}

static int find(struct origin *origin, wraith_channel handle, struct channel **channel)
{
    *channel = map_find(&origin->channels, handle);
    return *channel ? MPI_SUCCESS : FAIL(MPI_ERR_ARG, "%d is no channel, or a freed one", handle);
}

int channel_start_all(struct origin *origin, int count, const wraith_channel *handles,
                      MPI_Win *blamed)
{
    *blamed = MPI_WIN_NULL;
    if (count < 0)
        return FAIL(MPI_ERR_COUNT, "the number of channels, %d, is negative", count);
    if (count > 0 && !handles)
        return FAIL(MPI_ERR_ARG, "the array of channels is NULL");
    enum { FEW = 32 };
    struct channel *few[FEW], **list = few;
    if (count > FEW)
        list = resize_or_die(NULL, count, sizeof(struct channel *));
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; i++) {
        error = find(origin, handles[i], &list[i]);
        if (!error && !list[i]->window)
            error = FAIL(MPI_ERR_ARG, "the window of channel %d has been freed", handles[i]);
    }
    const struct channel *last = NULL;
    if (!error)
        error = start(count, list, &last);
    if (last)
        *blamed = last->window->handle;
    if (list != few)
        free(list);
    return error;
}

int channel_free(struct origin *origin, wraith_channel *handle)
{
    struct channel *channel;
    int error = handle ? find(origin, *handle, &channel)
                       : FAIL(MPI_ERR_ARG, "the pointer to the channel is NULL");
    if (error)
        return error;
    if (channel->window) {
        *channel->link = channel->next;
        if (channel->next)
            channel->next->link = channel->link;
    }
    map_remove(&origin->channels, *handle);
    *handle = WRAITH_CHANNEL_NULL;
    release(channel);
    free(channel);
    return MPI_SUCCESS;
}

void channel_close_all(struct window *window)
{
    for (struct channel *channel = window->channels; channel; channel = channel->next)
        channel->window = NULL;
    window->channels = NULL;
}
