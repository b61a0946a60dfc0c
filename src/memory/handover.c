/* Each node's first process is the hub. It collects the descriptors over a Unix socket, and gives
 * all of them to each neighbour in turn, since the kernel limits how many are on their way.
 *
 * Anyone on the host may connect to that socket. So both ends ask the kernel who the other is, and
 * speak only to the process ids that they have learnt through MPI. After any failure a socket is
 * closed, which its peer sees. */
#include "memory/handover.h"

#include "job/job.h"
#include "job/progress.h"
#include "util/log.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_TYPE (SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK)

/* The kernel chooses a name that is no file: a zero and five digits. */
struct hub_name {
    char text[6];
};

/* By the index of a process in our node. */
static int *files;

int handover_file(int process)
{
    return files && job_shares_node(process) ? files[job.processes[process].index] : -1;
}

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static bool is_ready(int line, short event)
{
    return poll(&(struct pollfd){.fd = line, .events = event}, 1, 0) > 0;
}

/* The peer may still need us to advance MPI before it comes here. */
static void await(int line, short event)
{
    WAIT_UNTIL(is_ready(line, event), stuck_say, MPI_WIN_NULL, WAIT_FOR_START);
}

static bool send_file(int line, int file)
{
    union control control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof file);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    await(line, POLLOUT);
    return sendmsg(line, &message, MSG_NOSIGNAL) == 1;
}

static int receive_file(int line)
{
    union control control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    int file = -1;
    await(line, POLLIN);
    if (recvmsg(line, &message, MSG_CMSG_CLOEXEC) == 1 && CMSG_FIRSTHDR(&message) &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    return file;
}

/* Returns the process of our node that is at the other end, or NO_PROCESS. */
static int peer_of(int line)
{
    struct ucred peer;
    if (getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return NO_PROCESS;
    for (int i = 0; i < job.size; i++)
        if (job_shares_node(i) && job.processes[i].pid == peer.pid)
            return i;
    return NO_PROCESS;
}

/* Leaves the name empty if it fails. */
static void listen_as_hub(int line, struct hub_name *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (bind(line, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
        listen(line, SOMAXCONN) == 0 &&
        getsockname(line, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0)
        memcpy(name->text, address.sun_path, sizeof name->text);
}

static bool call_hub(int line, int hub, const struct hub_name *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, name->text, sizeof name->text);
    return name->text[1] &&
           connect(line, (struct sockaddr *)&address, sizeof address.sun_family + sizeof *name) ==
               0 &&
           peer_of(line) == hub && send_file(line, job.processes[job.self].arena_fd);
}

/* Every neighbour has called by now, or never will. Returns whether all have given their files. */
static bool collect(int listener, int *lines, int size)
{
    int missing = size - 1;
    for (int calls = 0; missing > 0 && calls <= SOMAXCONN; calls++) {
        int line = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (line < 0)
            break;
        int peer = peer_of(line), index = peer == NO_PROCESS ? 0 : job.processes[peer].index;
        if (index == 0 || lines[index] >= 0) {
            close(line);
            continue;
        }
        lines[index] = line;
        files[index] = receive_file(line);
        missing -= files[index] >= 0;
    }
    return missing == 0;
}

static int *no_descriptors(int count)
{
    int *descriptors = allocate_or_die(count, sizeof *descriptors);
    for (int i = 0; i < count; i++)
        descriptors[i] = -1;
    return descriptors;
}

static void serve_as_hub(int listener, int size)
{
    int *lines = no_descriptors(size);
    files[0] = job.processes[job.self].arena_fd;
    bool has_all = collect(listener, lines, size);
    for (int to = 1; to < size; to++) {
        bool is_well = has_all;
        for (int i = 0; i < size && is_well; i++)
            is_well = i == to || send_file(lines[to], files[i]);
        if (is_well)
            await(lines[to], POLLIN); /* for the neighbour to hang up */
        if (lines[to] >= 0)
            close(lines[to]);
    }
    free(lines);
}

void handover_exchange(void)
{
    int hub = job_first_process(job.processes[job.self].node), size = job_node_of(job.self)->size;
    int line = socket(AF_UNIX, SOCKET_TYPE, 0);
    struct hub_name *names = allocate_or_die(job.size, sizeof *names);
    if (job.self == hub)
        listen_as_hub(line, &names[hub]);
    wait_allgather(MPI_IN_PLACE, names, sizeof *names, job.everyone);
    bool has_called = job.self != hub && call_hub(line, hub, &names[hub]);
    free(names);
    if (job.self != hub && !has_called)
        shutdown(line, SHUT_RDWR);
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Ibarrier, job.everyone);

    files = no_descriptors(size);
    if (job.self == hub)
        serve_as_hub(line, size);
    for (int i = 0; has_called && i < size; i++)
        if (i != job.processes[job.self].index)
            files[i] = receive_file(line);
    if (line >= 0)
        close(line);
}
