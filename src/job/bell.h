/* A UDP socket on which a sleeper waits for a datagram that holds only its random token. */
#ifndef JOB_BELL_H
#define JOB_BELL_H

#include "util/base.h"

#include <netinet/in.h>
#include <stdbool.h>

#define BELL_LONGEST_WAIT (10 * MILLISECOND)

/* What others need in order to ring it. */
struct bell {
    uint64_t token;
    struct in6_addr address; /* as in address.h */
    in_port_t port;          /* 0 if it cannot be rung */
};

/* Sets the family of all the job's bells, and the address of this host's, which may be none. */
void bell_set_network(int family, const struct in6_addr *address);

/* Return a socket that can ring others, or -1. The first also listens, if the host has an address.
 * `sleeper` names who will wait on it. */
int bell_open(struct bell *bell, const char *sleeper);
int bell_open_sender(void);

/* Returns a socket that listens there, or -1 with errno. */
int bell_open_at(struct bell *bell, const struct in6_addr *address);

void bell_ring(int bell_socket, const struct bell *bell);

/* Sleeps until a ring or for `timeout`. Returns whether it was rung. */
bool bell_await(int bell_socket, const struct bell *bell, int64_t timeout);

#endif
