#include "redirect/balance.h"

enum { MESSAGES_PER_QUESTION = 8, LIGHT_ANSWERS_PER_RETURN = 4 };

int balance_choose(struct balance *balance, int process)
{
    int own = job.processes[process].ghost;
    if (!balance->pins)
        balance->detour = balance->next_detour;
    if (!balance->detour)
        return own;
    const struct node *node = job_node_of(process);
    int position = job_ghost_number(own) - node->first_ghost;
    return job.ghosts[node->first_ghost + (position + balance->detour) % node->ghosts];
}

bool balance_wants_load(struct balance *balance, int ghost)
{
    return job_node_of(ghost)->ghosts > 1 && ++balance->messages % MESSAGES_PER_QUESTION == 0;
}

/* Origins that all moved alike would only take the queue with them. */
static int draw(struct balance *balance, int choices)
{
    balance->random = balance->random * UINT64_C(6364136223846793005) +
                      (2 * job.self + 1) * UINT64_C(1442695040888963407);
    return (int)((balance->random >> 33) % choices);
}

void balance_note_load(struct balance *balance, int ghost, enum load load)
{
    if (load == LOAD_HEAVY)
        balance->next_detour = draw(balance, job_node_of(ghost)->ghosts);
    else if (load == LOAD_LIGHT && draw(balance, LIGHT_ANSWERS_PER_RETURN) == 0)
        balance->next_detour = 0;
}
