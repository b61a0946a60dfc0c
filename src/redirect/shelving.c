#include "redirect/shelving.h"

#include "util/log.h"

#include <stdlib.h>

/* To send a list costs about what two operations save. */
enum { LISTS_PER_TARGET = 4, USES_BEFORE_SENDING = 3 };

struct list {
    int64_t serial;
    uint64_t last_use;
    int uses;
    bool is_sent;
    uint8_t shelf;   /* stays when another list takes the place of this one */
    uint32_t answer; /* that shelf, or NO_SHELF if the target had no room */
    const struct request *request;
    uint64_t sequence; /* of that request */
};

/* Returns whether no answer is still to come. */
static bool settle(struct list *list)
{
    if (list->request && list->request->window && list->request->sequence == list->sequence)
        return false;
    if (list->request && list->answer != NO_SHELF)
        list->shelf = (uint8_t)list->answer;
    list->request = NULL;
    return true;
}

/* Returns NULL if it would have to take the place of one that is on its way. */
static struct list *find(struct shelving *shelving, int process, int64_t serial)
{
    struct list *lists = map_find(&shelving->targets, process);
    if (!lists)
        map_put(&shelving->targets, process,
                lists = allocate_or_die(LISTS_PER_TARGET, sizeof *lists));
    struct list *oldest = lists;
    for (struct list *list = lists; list < lists + LISTS_PER_TARGET; list++) {
        if (list->serial == serial)
            return list;
        oldest = list->last_use < oldest->last_use ? list : oldest;
    }
    if (!settle(oldest))
        return NULL;
    *oldest = (struct list){.serial = serial, .shelf = oldest->shelf};
    return oldest;
}

static void send(struct request_table *requests, struct window *window,
                 const struct transfer *transfer, struct list *list)
{
    int ghost = job.processes[window_process(window, transfer->rank)].ghost;
    if (!request_has_room(requests, ghost, LANE_CONTROL, true))
        return;
    struct request *request =
        request_take(requests, window, transfer->rank, ghost, LANE_CONTROL, COMMAND_SHELVE);
    struct operation_header *header = &request->message.header.operation;
    header->shelf = list->shelf;
    header->blocks = (uint16_t)transfer->target.blocks;
    header->bytes = header->blocks * (int64_t)sizeof(struct block);
    request->payload =
        memcpy(staging_take(&requests->staging), transfer->target.list, header->bytes);
    request->payload_staged = true;
    request->answer = (char *)&list->answer;
    request->answer_size = sizeof list->answer;
    list->is_sent = true;
    list->request = request;
    list->sequence = request->sequence;
    request_launch(requests, request);
}

int shelving_find(struct shelving *shelving, struct window *window, const struct transfer *transfer,
                  bool none_pending)
{
    const struct layout *layout = &transfer->target;
    if (layout->blocks <= MESSAGE_BLOCKS || layout->blocks > SHELF_BLOCKS ||
        layout_is_nested(layout) || !layout->store || transfer->other_count ||
        !window->is_served_by_ranks)
        return NO_SHELF;
    int process = window_process(window, transfer->rank);
    struct list *list = find(shelving, process, layout_serial(layout));
    if (!list)
        return NO_SHELF;
    list->last_use = ++shelving->uses;
    if (list->is_sent)
        return settle(list) ? (int)list->answer : NO_SHELF;
    list->uses += list->uses < USES_BEFORE_SENDING;
    bool is_unused =
        list->shelf == NO_SHELF ||
        (none_pending && !request_uses_shelf(shelving->requests, process, list->shelf));
    if (list->uses == USES_BEFORE_SENDING && is_unused)
        send(shelving->requests, window, transfer, list);
    return NO_SHELF;
}

void shelving_stop(struct shelving *shelving)
{
    for (size_t i = 0; i < shelving->targets.capacity; i++)
        free(shelving->targets.entries[i].value);
    free(shelving->targets.entries);
}
