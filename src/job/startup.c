#include "job/startup.h"

#include "job/job.h"
#include "job/launch.h"
#include "job/progress.h"
#include "job/settings.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"

#include <stdlib.h>
#include <unistd.h>

#define LEAST_START (15 * SECOND)
#define LONGEST_START (600 * SECOND)

/* What each process tells all others at start-up. */
struct greeting {
    struct host_id host_id;
    int host_leader; /* the lowest process that the MPI library says shares our memory */
    int local_process, local_size; /* by the launcher */
    int ranks_promised;
    int pid;
    int arena_fd;
    int ghosts;
    int node_size;
    bool async;
    bool is_nested, is_direct;
    bool has_problem;
    bool wants_report, wants_trace;
};

static int find_host_leader(void)
{
    MPI_Comm host;
    MPI_Group group;
    int first = 0, leader;
    PMPI_Comm_split_type(job.everyone, MPI_COMM_TYPE_SHARED, job.self, MPI_INFO_NULL, &host);
    PMPI_Comm_group(host, &group);
    PMPI_Group_translate_ranks(group, 1, &first, job.group, &leader);
    PMPI_Group_free(&group);
    PMPI_Comm_free(&host);
    return leader;
}

static bool disagree(const char *name, int first, int other, int process)
{
    if (first != other)
        log_message("%s is %d on process 0 but %d on process %d: give all the same value.", name,
                    first, other, process);
    return first != other;
}

/* Every process comes to the same verdict, so all can leave MPI in good order. */
static _Noreturn void leave_together(void)
{
    PMPI_Finalize();
    _exit(EXIT_FAILURE);
}

static void exit_on_bad_settings(const struct greeting *all, const char *problem)
{
    if (problem)
        log_message("%s", problem);
    bool bad = false;
    for (int i = 0; i < job.size && !bad; i++) {
        bad = all[i].has_problem;
        if (bad && !problem)
            log_message("stopping, because process %d cannot start.", i);
    }
    for (int i = 0; i < job.size && !bad; i++)
        bad = disagree("WRAITH_GHOSTS", all[0].ghosts, all[i].ghosts, i) ||
              disagree("WRAITH_NODE_SIZE", all[0].node_size, all[i].node_size, i) ||
              disagree("CSP_ASYNC_CONFIG", all[0].async, all[i].async, i);
    if (bad)
        leave_together();
}

/* Whoever started a nested or spawned job left no room for ghosts, and did not name its files. */
static bool adapt_if_nested(const struct greeting *all)
{
    bool is_nested = false;
    for (int i = 0; i < job.size; i++)
        is_nested |= all[i].is_nested;
    if (is_nested) {
        settings.ghosts = settings.node_size = 0;
        settings.report = settings.summary = settings.trace = NULL;
    }
    return is_nested;
}

static void exit_on_wrong_size(int ranks_promised)
{
    if (!ranks_promised || job.ranks == ranks_promised)
        return;
    log_message(
        "wraith-run started %d processes for %d ranks, but %d node(s) with WRAITH_GHOSTS=%d "
        "leave %d ranks. Name each host once, run its processes in one container, and "
        "change no WRAITH_* setting after wraith-run.",
        job.size, ranks_promised, job.nodes, settings.ghosts, job.ranks);
    leave_together();
}

struct keyed {
    uint64_t key[2];
    int process;
};

static int by_key(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;
    for (int i = 0; i < 2; i++)
        if (a->key[i] != b->key[i])
            return a->key[i] < b->key[i] ? -1 : 1;
    return a->process - b->process;
}

/* Returns how many entries from `first` on have its key. */
static int run_length(const struct keyed *sorted, int first)
{
    int end = first + 1;
    while (end < job.size && sorted[end].key[0] == sorted[first].key[0] &&
           sorted[end].key[1] == sorted[first].key[1])
        end++;
    return end - first;
}

static void find_machines(const struct greeting *all, struct keyed *order)
{
    for (int i = 0; i < job.size; i++)
        order[i] = (struct keyed){{all[i].host_id.machine, 0}, i};
    qsort(order, job.size, sizeof *order, by_key);
    job.one_machine = run_length(order, 0) == job.size;
    for (int first = 0, length; first < job.size; first += length) {
        length = run_length(order, first);
        for (int i = first; i < first + length; i++)
            job.processes[order[i].process].machine = order[first].process;
    }
}

/* The last processes become ghosts. If there are several, placement deals the ranks out to them. */
static void make_node(const struct keyed *members, int size)
{
    int ghosts = (int)smaller(settings.ghosts, size - 1), ranks = size - ghosts;
    const struct node *last = job.nodes > 0 ? &job.node_table[job.nodes - 1] : NULL;
    int first_ghost = last ? last->first_ghost + last->ghosts : 0;
    job.node_table = resize_or_die(job.node_table, job.nodes + 1, sizeof *job.node_table);
    job.node_table[job.nodes] = (struct node){size, ghosts, first_ghost};
    job.ghosts = resize_or_die(job.ghosts, first_ghost + ghosts, sizeof *job.ghosts);
    for (int i = 0; i < ghosts; i++)
        job.ghosts[first_ghost + i] = members[ranks + i].process;
    for (int i = 0; i < size; i++) {
        struct process *process = &job.processes[members[i].process];
        process->node = job.nodes;
        process->index = i;
        process->rank = i < ranks ? 0 : NO_PROCESS;
        process->ghost = NO_PROCESS;
        if (i < ranks && ghosts > 0)
            process->ghost = members[ranks].process;
    }
    job.nodes++;
}

/* Whether the launcher's numbers cut the job into runs of consecutive processes. */
static bool is_launched_in_blocks(const struct greeting *all)
{
    for (int i = 0, first = 0; i < job.size; i++) {
        if (i > first && i == first + all[first].local_size)
            first = i;
        if (all[i].local_process != i - first || all[i].local_size != all[first].local_size ||
            all[i].local_size <= i - first || first + all[i].local_size > job.size)
            return false;
    }
    return true;
}

/* The library's answer is a blocking collective, which takes time slices where ghosts have no
 * cores. A launcher that wraith-run has just started needs no second opinion. */
static void find_host_leaders(struct greeting *all)
{
    bool is_known = is_launched_in_blocks(all);
    for (int i = 0; i < job.size; i++)
        is_known &= all[i].is_direct;
    int *leaders = allocate_or_die(job.size, sizeof *leaders);
    if (!is_known)
        wait_allgather(&(int){find_host_leader()}, leaders, sizeof *leaders, job.everyone);
    for (int i = 0; i < job.size; i++)
        all[i].host_leader = is_known ? i - all[i].local_process : leaders[i];
    free(leaders);
}

/* Ghosts were counted by the launcher's nodes, which MPI can be told to cut up, as with
 * MPIR_CVAR_NUM_CLIQUES. Some builds of MPICH even call every process a node of its own
 * (pmodels/mpich#7381). */
static void find_nodes(const struct greeting *all, struct keyed *order)
{
    bool all_alone = true, in_blocks = is_launched_in_blocks(all);
    job.one_host = true;
    for (int i = 0; i < job.size; i++) {
        all_alone &= all[i].host_leader == i;
        /* Numbers that were only inherited may part what MPI joins. */
        in_blocks &= all[i].host_leader >= i - all[i].local_process;
        job.one_host &= all[i].host_id.host == all[0].host_id.host;
    }
    for (int i = 0; i < job.size; i++) {
        int leader = in_blocks ? i - all[i].local_process : all_alone ? 0 : all[i].host_leader;
        order[i] = (struct keyed){{leader, all[i].host_id.host}, i};
    }
    qsort(order, job.size, sizeof *order, by_key);

    for (int first = 0, length; first < job.size; first += length) {
        length = run_length(order, first);
        int step = settings.node_size ? settings.node_size : length;
        for (int i = 0; i < length; i += step)
            make_node(order + first + i, (int)smaller(step, length - i));
    }
    for (int i = 0; i < job.size; i++)
        if (!job_is_ghost(i))
            job.processes[i].rank = job.ranks++;
}

static bool has_shaken_hands(MPI_Request *request, int64_t *left, int64_t *last_look)
{
    /* The time for which a batch system suspends the job does not count. */
    int64_t now = clock_now();
    *left -= smaller(now - *last_look, SECOND);
    *last_look = now;
    return progress_test(request) || *left < 0;
}

/* The MPI library's own start lets its processes go at about the same time. One that does not then
 * come here runs without Wraith, unless we can see that it is only slow. */
static void await_handshake(MPI_Request *request)
{
    int64_t limit = settings.start_time >= 0
                        ? settings.start_time
                        : smaller(LEAST_START + job.size * SECOND, LONGEST_START);
    int64_t left = limit ? limit : INT64_MAX, last_look = clock_now();
    WAIT_UNTIL(has_shaken_hands(request, &left, &last_look), stuck_say, MPI_WIN_NULL,
               WAIT_FOR_START);
    if (*request != MPI_REQUEST_NULL && !launch_has_wraith_everywhere(job.size))
        log_fatal("process %d has waited %.1f s in MPI_Init for the others. Load Wraith in "
                  "every process, and set WRAITH_DISABLE in all or none. If they are only "
                  "slow, raise WRAITH_START_SECONDS.",
                  job.self, (double)limit / SECOND);
    wait_for_requests(1, request, WAIT_FOR_START);
}

/* A process without Wraith may duplicate the world too, and so complete our call. It would hardly
 * send this message next, for which its neighbour then waits. */
static void shake_hands(MPI_Comm world)
{
    MPI_Request request, greeting;
    PMPI_Comm_idup(world, &job.everyone, &request);
    await_handshake(&request);
    PMPI_Comm_set_errhandler(job.everyone, MPI_ERRORS_ARE_FATAL);
    int next = (job.self + 1) % job.size, previous = (job.self + job.size - 1) % job.size;
    PMPI_Irecv(NULL, 0, MPI_BYTE, previous, JOB_TAG_LAST, job.everyone, &request);
    PMPI_Isend(NULL, 0, MPI_BYTE, next, JOB_TAG_LAST, job.everyone, &greeting);
    await_handshake(&request);
    await_handshake(&greeting);
}

/* This blocks too, so the ghosts take no part. */
static MPI_Comm join_ranks(MPI_Comm world)
{
    MPI_Group all, ranks;
    MPI_Comm comm;
    /* MPICH 4.0 crashes below unless it has been asked for this very communicator's group. */
    PMPI_Comm_group(world, &all);
    PMPI_Group_excl(all, job.size - job.ranks, job.ghosts, &ranks);
    PMPI_Comm_create_group(world, ranks, 0, &comm);
    PMPI_Group_free(&ranks);
    PMPI_Group_free(&all);
    return comm;
}

void job_start(MPI_Comm world, int arena_fd, const char *problem)
{
    PMPI_Comm_rank(world, &job.self);
    PMPI_Comm_size(world, &job.size);
    shake_hands(world);
    PMPI_Comm_group(job.everyone, &job.group);

    struct greeting *all = allocate_or_die(job.size, sizeof *all), *mine = &all[job.self];
    mine->host_id = host_id_read();
    mine->pid = getpid();
    mine->arena_fd = arena_fd;
    mine->ghosts = settings.ghosts;
    mine->async = settings.async;
    mine->node_size = settings.node_size;
    mine->local_process = launch.local_process;
    mine->local_size = launch.local_size;
    mine->ranks_promised = launch.ranks;
    MPI_Comm parent;
    PMPI_Comm_get_parent(&parent);
    mine->is_nested = parent != MPI_COMM_NULL || launch_is_nested(job.self, job.size);
    mine->is_direct = launch.is_direct;
    mine->has_problem = problem != NULL;
    mine->wants_report = settings.report || settings.summary;
    mine->wants_trace = settings.trace != NULL;
    wait_allgather(MPI_IN_PLACE, all, sizeof *all, job.everyone);
    exit_on_bad_settings(all, problem);

    bool is_nested = adapt_if_nested(all);
    job.wants_report = all[0].wants_report && !is_nested;
    job.wants_trace = all[0].wants_trace && !is_nested;
    job.processes = allocate_or_die(job.size, sizeof *job.processes);
    for (int i = 0; i < job.size; i++) {
        job.processes[i].pid = all[i].pid;
        job.processes[i].arena_fd = all[i].arena_fd;
        if (all[i].host_id.host == mine->host_id.host && job.host_size++ == 0)
            job.host_leader = i;
    }
    struct keyed *order = allocate_or_die(job.size, sizeof *order);
    find_machines(all, order);
    find_host_leaders(all);
    find_nodes(all, order);
    if (!is_nested)
        exit_on_wrong_size(all[0].ranks_promised);
    free(order);
    free(all);

    job.users = job_is_ghost(job.self) ? MPI_COMM_NULL : join_ranks(world);
    PMPI_Comm_dup(MPI_COMM_SELF, &job.alone);
    PMPI_Comm_set_errhandler(job.alone, MPI_ERRORS_RETURN);
    job.active = true;
}

void job_stop(void)
{
    job.active = false;
    PMPI_Comm_free(&job.alone);
    if (job.users != MPI_COMM_NULL)
        PMPI_Comm_free(&job.users);
    PMPI_Group_free(&job.group);
    PMPI_Comm_free(&job.everyone);
    free(job.ghosts);
    free(job.node_table);
}
