#include "job/job.h"

#include "job/launch.h"
#include "job/progress.h"
#include "job/settings.h"
#include "job/stuck.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"

#include <stdlib.h>
#include <unistd.h>

#define LEAST_START (15 * SECOND)
#define LONGEST_START (600 * SECOND)

/* Until the placement is known, assume the worst. */
struct job job = {.crowded = true};

/* What each process tells all others at start-up. */
struct introduction {
    struct identity identity;
    int host_leader;               /* the lowest process that the host MPI says shares our memory */
    int local_process, local_size; /* by the launcher */
    int ranks_promised;
    int pid;
    int arena_fd;
    int ghosts;
    int node_size;
    bool async;
    bool is_nested;
    bool has_problem;
    bool wants_report, wants_trace;
};

int job_allgather(const void *mine, void *all, int bytes, MPI_Comm comm)
{
    MPI_Request request;
    int error = PMPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm, &request);
    return error ? error
                 : wait_for_requests(1, &request,
                                     comm == job.everyone ? WAIT_FOR_START : WAIT_FOR_WINDOW);
}

void job_send(const void *data, int bytes, int process)
{
    MPI_Request request;
    PMPI_Isend(data, bytes, MPI_BYTE, process, JOB_TAG_RECORDS, job.everyone, &request);
    wait_for_requests(1, &request, "another process to take its message");
}

void job_receive(void *data, int bytes, int process)
{
    MPI_Request request;
    PMPI_Irecv(data, bytes, MPI_BYTE, process, JOB_TAG_RECORDS, job.everyone, &request);
    wait_for_requests(1, &request, "a message from another process");
}

int job_translate(MPI_Group group, int size, MPI_Group into, int **ranks)
{
    *ranks = allocate_or_die(size, sizeof **ranks);
    int *members = allocate_or_die(size, sizeof *members);
    for (int i = 0; i < size; i++)
        members[i] = i;
    int error = PMPI_Group_translate_ranks(group, size, members, into, *ranks);
    free(members);
    return error;
}

bool job_holds_all_of(MPI_Comm comm)
{
    int inter, strangers;
    MPI_Group group, outside;
    if (!job.active || comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) || inter)
        return false;
    PMPI_Comm_group(comm, &group);
    PMPI_Group_difference(group, job.group, &outside);
    PMPI_Group_size(outside, &strangers);
    if (strangers > 0)
        PMPI_Group_free(&outside);
    PMPI_Group_free(&group);
    return strangers == 0;
}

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

static void exit_on_bad_settings(const struct introduction *all, const char *problem)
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
static bool adapt_if_nested(const struct introduction *all)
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

static void find_machines(const struct introduction *all, struct keyed *order)
{
    for (int i = 0; i < job.size; i++)
        order[i] = (struct keyed){{all[i].identity.machine, 0}, i};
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
static bool is_launched_in_blocks(const struct introduction *all)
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

/* Ghosts were counted by the launcher's nodes, which MPI can be told to cut up, as with
 * MPIR_CVAR_NUM_CLIQUES. Some builds of MPICH even call every process a node of its own
 * (pmodels/mpich#7381). */
static void find_nodes(const struct introduction *all, struct keyed *order)
{
    bool all_alone = true, in_blocks = is_launched_in_blocks(all);
    job.one_host = true;
    for (int i = 0; i < job.size; i++) {
        all_alone &= all[i].host_leader == i;
        /* Numbers that were only inherited may part what MPI joins. */
        in_blocks &= all[i].host_leader >= i - all[i].local_process;
        job.one_host &= all[i].identity.host == all[0].identity.host;
    }
    for (int i = 0; i < job.size; i++) {
        int leader = in_blocks ? i - all[i].local_process : all_alone ? 0 : all[i].host_leader;
        order[i] = (struct keyed){{leader, all[i].identity.host}, i};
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

/* The host's own start lets its processes go at about the same time. One that does not then come
 * here runs without Wraith, unless we can see that it is only slow. */
static void await_roll_call(MPI_Request *request)
{
    int64_t limit = settings.start_time >= 0
                        ? settings.start_time
                        : smaller(LEAST_START + job.size * SECOND, LONGEST_START);
    int64_t waited = 0, before = clock_now();
    for (struct wait wait = {0};; wait_pause(&wait)) {
        int done;
        PMPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        /* The time for which a batch system suspends the job does not count. */
        int64_t now = clock_now();
        waited += smaller(now - before, SECOND);
        before = now;
        if (limit > 0 && waited > limit && launch_has_wraith_everywhere(job.size))
            limit = 0;
        if (limit > 0 && waited > limit)
            log_fatal("process %d has waited %.1f s in MPI_Init for the others. Load Wraith in "
                      "every process, and set WRAITH_DISABLE in all or none. If they are only "
                      "slow, raise WRAITH_START_SECONDS.",
                      job.self, (double)limit / SECOND);
        STUCK_EXPLAIN(&wait, MPI_WIN_NULL, WAIT_FOR_START);
    }
}

/* A process without Wraith may duplicate the world too, and so complete our call. It would hardly
 * send this message next, for which its neighbour then waits. */
static void call_roll(MPI_Comm world)
{
    MPI_Request request, greeting;
    PMPI_Comm_idup(world, &job.everyone, &request);
    await_roll_call(&request);
    PMPI_Comm_set_errhandler(job.everyone, MPI_ERRORS_ARE_FATAL);
    int next = (job.self + 1) % job.size, previous = (job.self + job.size - 1) % job.size;
    PMPI_Irecv(NULL, 0, MPI_BYTE, previous, JOB_TAG_LAST, job.everyone, &request);
    PMPI_Isend(NULL, 0, MPI_BYTE, next, JOB_TAG_LAST, job.everyone, &greeting);
    await_roll_call(&request);
    await_roll_call(&greeting);
}

void job_start(MPI_Comm world, int arena_fd, const char *problem)
{
    PMPI_Comm_rank(world, &job.self);
    PMPI_Comm_size(world, &job.size);
    call_roll(world);
    PMPI_Comm_group(job.everyone, &job.group);

    struct introduction *all = allocate_or_die(job.size, sizeof *all), *mine = &all[job.self];
    mine->identity = identity_read();
    mine->host_leader = find_host_leader();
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
    mine->has_problem = problem != NULL;
    mine->wants_report = settings.report || settings.summary;
    mine->wants_trace = settings.trace != NULL;
    job_allgather(MPI_IN_PLACE, all, sizeof *all, job.everyone);
    exit_on_bad_settings(all, problem);

    bool is_nested = adapt_if_nested(all);
    job.wants_report = all[0].wants_report && !is_nested;
    job.wants_trace = all[0].wants_trace && !is_nested;
    job.processes = allocate_or_die(job.size, sizeof *job.processes);
    for (int i = 0; i < job.size; i++) {
        job.processes[i].pid = all[i].pid;
        job.processes[i].arena_fd = all[i].arena_fd;
        if (all[i].identity.host == mine->identity.host && job.host_size++ == 0)
            job.host_leader = i;
    }
    struct keyed *order = allocate_or_die(job.size, sizeof *order);
    find_machines(all, order);
    find_nodes(all, order);
    if (!is_nested)
        exit_on_wrong_size(all[0].ranks_promised);
    free(order);
    free(all);

    PMPI_Comm_split(job.everyone, job_is_ghost(job.self) ? MPI_UNDEFINED : 0, job.self, &job.users);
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
