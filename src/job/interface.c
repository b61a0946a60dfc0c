/* An interface that runs need not lead anywhere, as docker0 shows. So the first process of each
 * host listens at all its addresses, and that of the host halfway round the job rings them all. The
 * next host might be only another container of the same machine. */
#include "job/interface.h"

#include "job/address.h"
#include "job/bell.h"
#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "util/host_id.h"
#include "util/log.h"

#include <stdlib.h>
#include <unistd.h>

/* The first rings wait for their neighbour's hardware address, and any may be lost. */
#define PATIENCE SECOND
#define RING_INTERVAL (20 * MILLISECOND)

/* Once one address has been rung, the time that is left for those that the kernel lists before it.
 */
#define GRACE (5 * MILLISECOND)

enum { NONE = -1 };

/* The processes that take part, one on each host. */
struct partners {
    int count;
    int ringer,
        listener; /* whose rings we await, and whom we ring; NO_PROCESS if we take no part */
};

/* Of one family of addresses. */
struct trial {
    int family;
    struct addresses addresses;
    int sockets[MOST_ADDRESSES], sender;
    struct bell ours[MOST_ADDRESSES], theirs[MOST_ADDRESSES];
    int64_t next_ring, deadline;
    int heard;       /* the first of our addresses that has been rung, or NONE */
    int hosts_heard; /* over the job */
};

static struct partners find_partners(void)
{
    bool takes_part = job.self == job.host_leader && settings.doorbell;
    bool *all = allocate_or_die(job.size, sizeof *all);
    int *processes = allocate_or_die(job.size, sizeof *processes), count = 0, place = 0;
    wait_allgather(&takes_part, all, sizeof takes_part, job.everyone);
    for (int i = 0; i < job.size; i++) {
        place = i == job.self ? count : place;
        if (all[i])
            processes[count++] = i;
    }
    struct partners partners = {count, NO_PROCESS, NO_PROCESS};
    if (takes_part && count > 1) {
        partners.listener = processes[(place + count / 2) % count];
        partners.ringer = processes[(place + count - count / 2) % count];
    }
    free(processes);
    free(all);
    return partners;
}

static void open_bells(struct trial *trial, const struct partners *partners)
{
    bell_set_network(trial->family, &in6addr_any);
    trial->sender = bell_open_sender();
    for (int i = 0; i < trial->addresses.count; i++)
        trial->sockets[i] = bell_open_at(&trial->ours[i], &trial->addresses.list[i]);
    MPI_Request requests[2];
    PMPI_Irecv(trial->theirs, sizeof trial->theirs, MPI_BYTE, partners->listener, JOB_TAG_PLACEMENT,
               job.everyone, &requests[0]);
    PMPI_Isend(trial->ours, sizeof trial->ours, MPI_BYTE, partners->ringer, JOB_TAG_PLACEMENT,
               job.everyone, &requests[1]);
    wait_for_requests(2, requests, WAIT_FOR_START);
    trial->deadline = clock_now() + PATIENCE;
}

static void close_bells(const struct trial *trial)
{
    for (int i = 0; i < trial->addresses.count; i++)
        if (trial->sockets[i] >= 0)
            close(trial->sockets[i]);
    if (trial->sender >= 0)
        close(trial->sender);
}

static void ring_if_due(struct trial *trial)
{
    if (clock_now() < trial->next_ring)
        return;
    for (int i = 0; i < MOST_ADDRESSES; i++)
        bell_ring(trial->sender, &trial->theirs[i]);
    trial->next_ring = clock_now() + RING_INTERVAL;
}

static bool has_listened(struct trial *trial)
{
    int64_t now = clock_now();
    ring_if_due(trial);
    for (int i = 0; i < trial->addresses.count && i != trial->heard; i++) {
        if (bell_await(trial->sockets[i], &trial->ours[i], 0)) {
            trial->heard = i;
            trial->deadline = smaller(trial->deadline, now + GRACE);
            break;
        }
    }
    return trial->heard == 0 || trial->addresses.count == 0 || now > trial->deadline;
}

static bool all_have_listened(struct trial *trial, MPI_Request *request)
{
    ring_if_due(trial);
    return progress_test(request);
}

static struct trial try_family(int family, const struct partners *partners)
{
    struct trial trial = {.family = family, .sender = -1, .heard = NONE};
    if (partners->ringer != NO_PROCESS) {
        trial.addresses = address_list(family);
        open_bells(&trial, partners);
        WAIT_UNTIL(has_listened(&trial), stuck_say, MPI_WIN_NULL, WAIT_FOR_START);
    }
    MPI_Request request;
    int has_heard = trial.heard != NONE;
    PMPI_Iallreduce(&has_heard, &trial.hosts_heard, 1, MPI_INT, MPI_SUM, job.everyone, &request);
    WAIT_UNTIL(all_have_listened(&trial, &request), stuck_say, MPI_WIN_NULL, WAIT_FOR_START);
    close_bells(&trial);
    return trial;
}

static void say_no_address(void)
{
    log_message("%s has no address on %s, so its ghosts and progress threads wake by timer "
                "alone. Name an interface in WRAITH_INTERFACE.",
                host_name(), settings.interface ? settings.interface : "any network");
}

/* For want of anyone to ring it, the first address has to do. */
static void take_on_trust(void)
{
    struct addresses v4 = address_list(AF_INET), found = v4.count ? v4 : address_list(AF_INET6);
    bell_set_network(v4.count || !found.count ? AF_INET : AF_INET6, &found.list[0]);
    if (!found.count && settings.doorbell && job.self == job.host_leader && job.nodes > 1)
        say_no_address();
}

/* `is_first` picks one of the hosts that have heard nothing to speak for them all. */
static void describe(const struct trial *trial, int hosts, bool is_first)
{
    if (trial->heard != NONE && settings.verbose)
        log_message("the doorbell of %s has been rung at %s on %s.", host_name(),
                    address_text(&trial->addresses.list[trial->heard]).text,
                    trial->addresses.interfaces[trial->heard]);
    else if (trial->heard == NONE && is_first && trial->addresses.count == 0)
        say_no_address();
    else if (trial->heard == NONE && is_first)
        log_message("no UDP datagram reaches %d of %d hosts, such as %s on %s, so their ghosts and "
                    "progress threads wake by timer alone. Open the firewall between the nodes, "
                    "check WRAITH_INTERFACE, or set WRAITH_DOORBELL=0.",
                    hosts - trial->hosts_heard, hosts, host_name(),
                    settings.interface ? settings.interface : "any interface");
}

static void publish(const struct trial *trial, const struct partners *partners)
{
    struct outcome {
        struct in6_addr address;
        bool is_deaf;
    } *all = allocate_or_die(job.size, sizeof *all);
    if (trial->heard != NONE)
        all[job.self].address = trial->addresses.list[trial->heard];
    all[job.self].is_deaf = partners->ringer != NO_PROCESS && trial->heard == NONE;
    wait_allgather(MPI_IN_PLACE, all, sizeof *all, job.everyone);
    bell_set_network(trial->family, &all[job.host_leader].address);
    int first_deaf = 0;
    while (first_deaf < job.size && !all[first_deaf].is_deaf)
        first_deaf++;
    describe(trial, partners->count, first_deaf == job.self);
    free(all);
}

void interface_choose(void)
{
    if (job.one_host && !settings.interface) {
        struct in6_addr loopback = address_of_loopback();
        bell_set_network(AF_INET, &loopback);
        return;
    }
    struct partners partners = job.one_host ? (struct partners){0} : find_partners();
    if (partners.count < 2) {
        take_on_trust();
        return;
    }
    /* A bell's socket also rings the others, so the whole job needs one family. */
    struct trial best = try_family(AF_INET, &partners);
    if (best.hosts_heard < partners.count) {
        struct trial other = try_family(AF_INET6, &partners);
        if (other.hosts_heard > best.hosts_heard)
            best = other;
    }
    publish(&best, &partners);
}
