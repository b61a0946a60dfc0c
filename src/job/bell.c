#include "job/bell.h"

#include "job/address.h"
#include "job/job.h"
#include "job/settings.h"
#include "util/host_id.h"
#include "util/log.h"

#include <errno.h>
#include <linux/filter.h>
#include <netinet/udp.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RINGS_PER_READ = 16 };

static int network_family = AF_INET;
static struct in6_addr own_address;

void bell_set_network(int family, const struct in6_addr *address)
{
    network_family = family;
    own_address = *address;
}

/* The kernel drops every datagram that is not exactly the token, so junk neither wakes us nor
 * crowds rings out of the queue. The filter sees the UDP header, and loads in network order. */
static void admit_only(int bell_socket, uint64_t token)
{
    uint32_t words[2];
    memcpy(words, &token, sizeof words);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, sizeof(struct udphdr) + sizeof token, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, sizeof(struct udphdr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl(words[0]), 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, sizeof(struct udphdr) + sizeof *words),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl(words[1]), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    /* Where filters are refused, read_rings still checks. */
    setsockopt(bell_socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

/* The socket only sends, but its first ring would open a port on every interface. */
int bell_open_sender(void)
{
    int bell_socket = socket(network_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
    struct sock_fprog filter = {1, &drop};
    setsockopt(bell_socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
    union socket_name name;
    if (job.one_host && !settings.interface)
        (void)bind(bell_socket, &name.any, address_name(&own_address, 0, &name));
    return bell_socket;
}

int bell_open_at(struct bell *bell, const struct in6_addr *address)
{
    union socket_name name;
    socklen_t length = address_name(address, 0, &name);
    struct timeval longest = {.tv_usec = BELL_LONGEST_WAIT / MICROSECOND};
    int bell_socket = socket(name.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (bell_socket < 0)
        return -1;
    if (bind(bell_socket, &name.any, length) != 0 ||
        getsockname(bell_socket, &name.any, &length) != 0 ||
        setsockopt(bell_socket, SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof longest) != 0 ||
        getrandom(&bell->token, sizeof bell->token, 0) != sizeof bell->token) {
        int error = errno;
        close(bell_socket);
        errno = error;
        return -1;
    }
    admit_only(bell_socket, bell->token);
    bell->address = *address;
    bell->port = name.any.sa_family == AF_INET ? name.v4.sin_port : name.v6.sin6_port;
    return bell_socket;
}

int bell_open(struct bell *bell, const char *sleeper)
{
    if (IN6_IS_ADDR_UNSPECIFIED(&own_address))
        return bell_open_sender();
    int bell_socket = bell_open_at(bell, &own_address);
    if (bell_socket >= 0)
        return bell_socket;
    log_message("cannot open the doorbell on %s (%s), so its %s wakes by timer alone.", host_name(),
                strerror(errno), sleeper);
    return bell_open_sender();
}

void bell_ring(int bell_socket, const struct bell *bell)
{
    if (bell_socket < 0 || !bell->port)
        return;
    union socket_name name;
    socklen_t length = address_name(&bell->address, bell->port, &name);
    sendto(bell_socket, &bell->token, sizeof bell->token, MSG_DONTWAIT, &name.any, length);
}

/* Returns whether any of the datagrams that were waiting bore our token. */
static bool read_rings(int bell_socket, uint64_t token, int flags)
{
    uint64_t tokens[RINGS_PER_READ];
    struct iovec vectors[RINGS_PER_READ];
    struct mmsghdr messages[RINGS_PER_READ];
    for (int i = 0; i < RINGS_PER_READ; i++) {
        vectors[i] = (struct iovec){&tokens[i], sizeof *tokens};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &vectors[i], .msg_iovlen = 1}};
    }
    int count = recvmmsg(bell_socket, messages, RINGS_PER_READ, MSG_TRUNC | flags, NULL);
    bool rung = false;
    for (int i = 0; i < count; i++)
        rung |= messages[i].msg_len == sizeof *tokens && tokens[i] == token;
    return rung;
}

bool bell_await(int bell_socket, const struct bell *bell, int64_t timeout)
{
    /* The socket's own timeout is coarse, but saves a system call and a precise timer. */
    if (timeout >= BELL_LONGEST_WAIT && bell->port)
        return read_rings(bell_socket, bell->token, MSG_WAITFORONE);
    struct pollfd ring = {.fd = bell->port ? bell_socket : -1, .events = POLLIN};
    struct timespec limit = clock_timespec(timeout);
    return ppoll(&ring, 1, &limit, NULL) > 0 && read_rings(bell_socket, bell->token, MSG_DONTWAIT);
}
