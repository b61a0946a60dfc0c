/* This host's network addresses, at which a bell could be rung. */
#ifndef JOB_ADDRESS_H
#define JOB_ADDRESS_H

#include <net/if.h>
#include <netinet/in.h>

enum { MOST_ADDRESSES = 16 };

/* An IPv4 address is in its mapped form, ::ffff:a.b.c.d. All zeros is no address. */
struct addresses {
    int count;
    struct in6_addr list[MOST_ADDRESSES];
    char interfaces[MOST_ADDRESSES][IF_NAMESIZE];
};

/* Returns those of a family, in the kernel's order: on WRAITH_INTERFACE, or else on every running
 * interface but loopback. Link-local IPv6 addresses mean nothing elsewhere, and are left out. */
struct addresses address_list(int family);

struct in6_addr address_of_loopback(void);

union socket_name {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Fills `name`, and returns its length. */
socklen_t address_name(const struct in6_addr *address, in_port_t port, union socket_name *name);

struct address_text {
    char text[INET6_ADDRSTRLEN];
};

struct address_text address_text(const struct in6_addr *address);

#endif
