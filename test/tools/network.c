/* network HOSTS DELAY_US DROP_UDP COMMAND...
 *
 * Makes host0 to hostHOSTS out of namespaces, runs the command on host0, and is the Ethernet switch
 * between them until it ends. The switch delays every frame, since many kernels lack netem, and
 * writes what it carried to network.json. $hostN is a process of that host, for nsenter.
 *
 * With DROP_UDP 1, each host's first datagram over IPv4 gets through and no other. With 2, none
 * does. If DEAD_INTERFACE is set, each host's first interface is one that runs but leads nowhere.
 *
 * Run it as the first process of a PID and a mount namespace: all it made then ends with it. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_HOSTS = 9, MTU = 32000, QUEUE = 1024, BILLION = 1000000000 };

static struct frame {
    long due, bytes;
    int from;
    unsigned char data[ETH_HLEN + MTU];
} queue[QUEUE];
static long first, last;

static struct pollfd ports[MOST_HOSTS];
static int hosts;
static long delay;
static long drop_udp;
static bool has_sent_udp[MOST_HOSTS];
static long tcp_bytes, udp_carried, udp_dropped;

static int must(int result, const char *what)
{
    if (result < 0) {
        perror(what);
        exit(EXIT_FAILURE);
    }
    return result;
}

#define MUST(call) must(call, #call)

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * BILLION + time.tv_nsec;
}

static int open_port(const char *name, char network, int host)
{
    struct ifreq tap = {.ifr_flags = IFF_TAP | IFF_NO_PI};
    snprintf(tap.ifr_name, sizeof tap.ifr_name, "%s", name);
    int port = MUST(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC));
    int control = MUST(socket(AF_INET, SOCK_DGRAM, 0));
    MUST(ioctl(port, TUNSETIFF, &tap));
    tap.ifr_hwaddr = (struct sockaddr){ARPHRD_ETHER, {2, 0, 0, 0, 0, host}};
    MUST(ioctl(control, SIOCSIFHWADDR, &tap));
    tap.ifr_addr = (struct sockaddr){AF_INET, {0, 0, network, 0, 0, 1 + host}};
    MUST(ioctl(control, SIOCSIFADDR, &tap));
    tap.ifr_mtu = MTU;
    MUST(ioctl(control, SIOCSIFMTU, &tap));
    tap.ifr_flags = IFF_UP;
    MUST(ioctl(control, SIOCSIFFLAGS, &tap));
    MUST(ioctl(control, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}));
    close(control);
    return port;
}

/* Returns an empty file that stands in place of `path` on this host. */
static int cover(const char *path)
{
    char name[] = "/dev/shm/coverXXXXXX";
    int file = MUST(mkostemp(name, O_CLOEXEC));
    MUST(mount(name, path, "none", MS_BIND, NULL));
    return file;
}

/* Moves this process to a new host, and leaves a child there. */
static void make_host(int host)
{
    char name[16], keeper[16];
    snprintf(name, sizeof name, "host%d", host);
    MUST(unshare(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWIPC));
    MUST(mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL));
    MUST(sethostname(name, strlen(name)));
    MUST(mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL));
    /* The MPIs list the interfaces in /sys, and tell machines apart by the boot id. */
    MUST(mount("sysfs", "/sys", "sysfs", 0, NULL));
    dprintf(cover("/proc/sys/kernel/random/boot_id"), "%08d-0000-4000-8000-%012d\n", 1 + host,
            1 + host);
    int names = cover("/etc/hosts");
    dprintf(names, "127.0.0.1 localhost\n");
    for (int i = 0; i < hosts; i++)
        dprintf(names, "10.0.0.%d host%d\n", 1 + i, i);
    if (getenv("DEAD_INTERFACE"))
        open_port("docker0", 11, host);
    ports[host] = (struct pollfd){.fd = open_port("eth0", 10, host), .events = POLLIN};

    pid_t child = MUST(fork());
    if (child == 0)
        for (;;)
            pause();
    snprintf(keeper, sizeof keeper, "%d", child);
    setenv(name, keeper, true);
}

static int protocol_of(const struct frame *frame)
{
    const unsigned char *type = frame->data + offsetof(struct ether_header, ether_type);
    bool is_ip = (type[0] << 8 | type[1]) == ETHERTYPE_IP;
    return is_ip ? frame->data[ETH_HLEN + offsetof(struct iphdr, protocol)] : -1;
}

static bool is_udp_over_ipv6(const struct frame *frame)
{
    const unsigned char *type = frame->data + offsetof(struct ether_header, ether_type);
    return (type[0] << 8 | type[1]) == ETHERTYPE_IPV6 &&
           frame->data[ETH_HLEN + offsetof(struct ip6_hdr, ip6_nxt)] == IPPROTO_UDP;
}

static void take_frames(int host)
{
    while (last - first < QUEUE) {
        struct frame *frame = &queue[last % QUEUE];
        frame->bytes = read(ports[host].fd, frame->data, sizeof frame->data);
        if (frame->bytes <= 0)
            return;
        frame->from = host;
        frame->due = now() + delay;
        bool is_udp = protocol_of(frame) == IPPROTO_UDP;
        tcp_bytes += protocol_of(frame) == IPPROTO_TCP ? frame->bytes : 0;
        bool is_dropped = is_udp && drop_udp + has_sent_udp[host] > 1;
        has_sent_udp[host] |= is_udp;
        udp_carried += (is_udp && !drop_udp) || is_udp_over_ipv6(frame);
        udp_dropped += is_dropped;
        last += !is_dropped;
    }
}

static void deliver_frames(void)
{
    for (; first < last && queue[first % QUEUE].due <= now(); first++) {
        const struct frame *frame = &queue[first % QUEUE];
        bool to_all = frame->data[0] & 1;
        for (int host = 0; host < hosts; host++)
            if (to_all ? host != frame->from : host == frame->data[ETH_ALEN - 1])
                MUST(write(ports[host].fd, frame->data, frame->bytes));
    }
}

/* Returns the command's status. */
static int switch_frames(pid_t command)
{
    int status;
    while (waitpid(-1, &status, WNOHANG) != command) {
        long idle = first < last ? queue[first % QUEUE].due - now() : BILLION / 100;
        idle = idle > 0 ? idle : 0;
        ppoll(ports, hosts, &(struct timespec){idle / BILLION, idle % BILLION}, NULL);
        for (int host = 0; host < hosts; host++)
            if (ports[host].revents)
                take_frames(host);
        deliver_frames();
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    hosts = argc > 4 ? 1 + (int)strtol(argv[1], NULL, 10) : 0;
    if (hosts < 1 || hosts > MOST_HOSTS || getpid() != 1) {
        fprintf(stderr, "usage: unshare -pf --mount-proc network HOSTS DELAY_US DROP_UDP CMD...\n");
        return 2;
    }
    delay = 1000 * strtol(argv[2], NULL, 10);
    drop_udp = strtol(argv[3], NULL, 10);
    for (int host = hosts - 1; host >= 0; host--)
        make_host(host);

    pid_t command = MUST(fork());
    if (command == 0)
        MUST(execvp(argv[4], argv + 4));
    int status = switch_frames(command);
    dprintf(MUST(creat("network.json", 0644)),
            "{\"tcp_bytes\": %ld, \"udp_carried\": %ld, \"udp_dropped\": %ld}\n", tcp_bytes,
            udp_carried, udp_dropped);
    return status;
}
