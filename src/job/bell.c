#include "job/bell.h"

#include "job/job.h"
#include "job/settings.h"
#include "util/host_id.h"
#include "util/log.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/filter.h>
#include <net/if.h>
#include <netinet/udp.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>

enum { RINGS_PER_READ = 16 };

/* Finds the address that other hosts are to ring. */
static bool choose_address(struct in_addr *address)
{
    address->s_addr = htonl(INADDR_LOOPBACK);
    if (job.one_host && !settings.interface)
        return true;
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return false;
    bool found = false;
    for (struct ifaddrs *at = interfaces; at && !found; at = at->ifa_next) {
        if (!at->ifa_addr || at->ifa_addr->sa_family != AF_INET)
            continue;
        found = settings.interface ? strcmp(at->ifa_name, settings.interface) == 0
                                   : (at->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING;
        if (found)
            *address = ((struct sockaddr_in *)(void *)at->ifa_addr)->sin_addr;
    }
    freeifaddrs(interfaces);
    return found;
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
    int bell_socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
    struct sock_fprog filter = {1, &drop};
    setsockopt(bell_socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (job.one_host && !settings.interface)
        (void)bind(bell_socket, (struct sockaddr *)&name, sizeof name);
    return bell_socket;
}

int bell_open(struct bell *bell, const char *sleeper)
{
    int bell_socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in name = {.sin_family = AF_INET};
    socklen_t length = sizeof name;
    struct timeval longest = {.tv_usec = BELL_LONGEST_WAIT / MICROSECOND};
    if (!choose_address(&name.sin_addr)) {
        log_message("%s has no IPv4 address on %s, so its %s wakes by timer alone. "
                    "Name an interface in WRAITH_INTERFACE.",
                    host_name(), settings.interface ? settings.interface : "any network", sleeper);
    } else if (bell_socket < 0 || bind(bell_socket, (struct sockaddr *)&name, length) != 0 ||
               getsockname(bell_socket, (struct sockaddr *)&name, &length) != 0 ||
               setsockopt(bell_socket, SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof longest) != 0 ||
               getrandom(&bell->token, sizeof bell->token, 0) != sizeof bell->token) {
        log_message("cannot open the doorbell on %s (%s), so its %s wakes by timer alone.",
                    host_name(), strerror(errno), sleeper);
    } else {
        admit_only(bell_socket, bell->token);
        bell->address = name.sin_addr;
        bell->port = name.sin_port;
    }
    return bell_socket;
}

void bell_ring(int bell_socket, const struct bell *bell)
{
    if (bell_socket < 0 || !bell->port)
        return;
    struct sockaddr_in name = {
        .sin_family = AF_INET, .sin_addr = bell->address, .sin_port = bell->port};
    sendto(bell_socket, &bell->token, sizeof bell->token, MSG_DONTWAIT, (struct sockaddr *)&name,
           sizeof name);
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
