#include "job/doorbell.h"

#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/filter.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RINGS_PER_READ = 16 };

/* A ring costs as much as ten small messages, so those that closely follow one go without. */
#define BURST (20 * MICROSECOND)

/* One for each ghost. */
struct bell {
    uint64_t token;
    struct in_addr address;
    in_port_t port;
    int32_t linger;
    int64_t awake_until; /* our own estimate */
    int64_t burst_until;
};

static struct bell *bells;
static int bell_socket = -1;

static struct bell *bell_of(int ghost)
{
    return &bells[job_ghost_number(ghost)];
}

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
static void admit_only(uint64_t token)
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

/* A rank's socket only sends, but its first ring would open a port on every interface. */
static void deafen(void)
{
    struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
    struct sock_fprog filter = {1, &drop};
    setsockopt(bell_socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (job.one_host && !settings.interface)
        (void)bind(bell_socket, (struct sockaddr *)&name, sizeof name);
}

static void listen_for_rings(struct bell *bell)
{
    struct sockaddr_in name = {.sin_family = AF_INET};
    socklen_t length = sizeof name;
    struct timeval longest = {.tv_usec = DOORBELL_LONGEST_SLEEP / MICROSECOND};
    if (!choose_address(&name.sin_addr)) {
        log_message("%s has no IPv4 address on %s, so its ghost wakes by timer alone. "
                    "Name an interface in WRAITH_INTERFACE.",
                    host_name(), settings.interface ? settings.interface : "any network");
    } else if (bell_socket < 0 || bind(bell_socket, (struct sockaddr *)&name, length) != 0 ||
               getsockname(bell_socket, (struct sockaddr *)&name, &length) != 0 ||
               setsockopt(bell_socket, SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof longest) != 0 ||
               getrandom(&bell->token, sizeof bell->token, 0) != sizeof bell->token) {
        log_message("cannot open the doorbell on %s (%s), so its ghost wakes by timer alone.",
                    host_name(), strerror(errno));
    } else {
        admit_only(bell->token);
        bell->address = name.sin_addr;
        bell->port = name.sin_port;
    }
}

static void exchange_bells(void)
{
    int *sizes = allocate_or_die(2 * (size_t)job.size, sizeof *sizes), *starts = sizes + job.size;
    for (int i = 0; i < job.size - job.ranks; i++) {
        sizes[job.ghosts[i]] = sizeof *bells;
        starts[job.ghosts[i]] = i * (int)sizeof *bells;
    }
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Iallgatherv, MPI_IN_PLACE, 0, MPI_BYTE, bells, sizes, starts,
                  MPI_BYTE, job.everyone);
    free(sizes);
}

void doorbell_start(int64_t linger)
{
    bells = allocate_or_die(job.size - job.ranks, sizeof *bells);
    if (job.nodes == 1 || job.ranks == job.size)
        return;
    if (settings.doorbell)
        bell_socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (job_is_ghost(job.self))
        bell_of(job.self)->linger = (int32_t)linger;
    if (job_is_ghost(job.self) && settings.doorbell)
        listen_for_rings(bell_of(job.self));
    else if (bell_socket >= 0)
        deafen();
    exchange_bells();
}

void doorbell_stop(void)
{
    if (bell_socket >= 0)
        close(bell_socket);
    bell_socket = -1;
    free(bells);
}

void doorbell_ring(int ghost)
{
    if (bell_socket < 0 || !bell_of(ghost)->port)
        return;
    const struct bell *bell = bell_of(ghost);
    struct sockaddr_in name = {
        .sin_family = AF_INET, .sin_addr = bell->address, .sin_port = bell->port};
    sendto(bell_socket, &bell->token, sizeof bell->token, MSG_DONTWAIT, (struct sockaddr *)&name,
           sizeof name);
}

void doorbell_heard_from(int ghost, int64_t now)
{
    struct bell *bell = bell_of(ghost);
    /* Half, because the answer took time to come and the next request will too. */
    bell->awake_until = larger(bell->awake_until, now + bell->linger / 2);
    bell->burst_until = 0;
}

bool doorbell_announce(int ghost, int64_t now)
{
    struct bell *bell = bell_of(ghost);
    if (now >= bell->awake_until) {
        if (now < bell->burst_until)
            return false;
        doorbell_ring(ghost);
        bell->burst_until = clock_now() + BURST;
    }
    /* The message keeps the ghost up, as an answer would. */
    bell->awake_until = now + bell->linger / 2;
    return true;
}

void doorbell_wake(int ghost)
{
    bell_of(ghost)->burst_until = 0;
    doorbell_announce(ghost, clock_now());
}

/* Returns whether any of the datagrams that were waiting bore our token. */
static bool read_rings(int flags)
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
        rung |= messages[i].msg_len == sizeof *tokens && tokens[i] == bell_of(job.self)->token;
    return rung;
}

bool doorbell_works(void)
{
    return bell_of(job.self)->port != 0;
}

bool doorbell_sleep(int64_t timeout)
{
    /* The socket's own timeout is coarse, but saves a system call and a precise timer. */
    if (timeout >= DOORBELL_LONGEST_SLEEP && doorbell_works())
        return read_rings(MSG_WAITFORONE);
    struct pollfd bell = {.fd = doorbell_works() ? bell_socket : -1, .events = POLLIN};
    struct timespec limit = clock_timespec(timeout);
    return ppoll(&bell, 1, &limit, NULL) > 0 && read_rings(MSG_DONTWAIT);
}
