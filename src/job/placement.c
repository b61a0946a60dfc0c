/* Each machine's lowest process gathers its neighbours' bindings, loads the topology once for all
 * of them, and sends back the plan. */
#include "job/placement.h"

#include "job/binding_plan.h"
#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"
#include "util/scheduling.h"

#include <hwloc/glibc-sched.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

struct placement {
    cpu_set_t cpus[CPU_SETS];
    int threads;
    enum binding_kind kind;
    int ghost;
    enum shortage shortage;
    bool is_full;
};

static int computing_threads(void)
{
    const char *text = getenv("OMP_NUM_THREADS");
    return (int)clamp(text ? strtol(text, NULL, 10) : 1, 1, MOST_CPUS);
}

static void print_binding(int process, const struct binding *binding, int ghost)
{
    static const char *const kinds[] = {
        [BINDING_SHARED] = "shared with ranks",
        [BINDING_THREAD] = "a hardware thread of its own",
        [BINDING_CORE] = "a core of its own",
    };
    const struct process *who = &job.processes[process];
    char cpus[256], role[64];
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, binding->cpus);
    if (job_is_ghost(process))
        snprintf(role, sizeof role, "ghost (%s)", kinds[binding->kind]);
    else if (ghost == NO_PROCESS)
        snprintf(role, sizeof role, "rank %d, with no ghost", who->rank);
    else
        snprintf(role, sizeof role, "rank %d, served by process %d", who->rank, ghost);
    log_message("process %d on node %d (%s), CPUs %s: %s", process, who->node, host_name(), cpus,
                role);
}

/* Returns NULL, having said why, if there is none to be had. */
static hwloc_topology_t load_topology(void)
{
    static __typeof__(&hwloc_get_api_version) volatile const if_loaded = hwloc_get_api_version;
    if (!if_loaded) {
        log_message("cannot load " HWLOC_SONAME " on %s, so its ghosts get no cores of their own.",
                    host_name());
        return NULL;
    }
    /* Our calls reach whichever hwloc the program or its MPI has loaded first. */
    if (hwloc_get_api_version() >> 16 != HWLOC_API_VERSION >> 16) {
        log_message("the program has loaded hwloc %u but Wraith was built for hwloc %d, so the "
                    "ghosts of %s get no cores of their own.",
                    hwloc_get_api_version() >> 16, HWLOC_API_VERSION >> 16, host_name());
        return NULL;
    }
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        log_fatal("hwloc cannot start");
#if HWLOC_API_VERSION >= 0x20100
    /* The x86 back end binds itself to each CPU in turn, and adds nothing that we need. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    /* A batch system may confine each process to a cgroup of its own. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
    if (hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    log_message("hwloc cannot read the topology of %s, so its ghosts get no cores of their own. "
                "Check /sys and any HWLOC_* variables.",
                host_name());
    return NULL;
}

static void plan(struct placement *placements, const int *processes, int count)
{
    hwloc_topology_t topology = load_topology();
    if (!topology)
        return;
    struct binding *bindings = allocate_or_die(count, sizeof *bindings);
    for (int i = 0; i < count; i++) {
        bindings[i] = (struct binding){.cpus = hwloc_bitmap_alloc(),
                                       .threads = placements[i].threads,
                                       .node = job.processes[processes[i]].node};
        hwloc_cpuset_from_glibc_sched_affinity(topology, bindings[i].cpus, placements[i].cpus,
                                               sizeof placements->cpus);
    }
    enum shortage shortage = binding_plan(topology, bindings, count);
    for (int i = 0; i < count; i++) {
        hwloc_cpuset_to_glibc_sched_affinity(topology, bindings[i].cpus, placements[i].cpus,
                                             sizeof placements->cpus);
        placements[i].kind = bindings[i].kind;
        placements[i].ghost = bindings[i].ghost < 0 ? NO_PROCESS : processes[bindings[i].ghost];
        placements[i].shortage = shortage;
        if (settings.verbose)
            print_binding(processes[i], &bindings[i], placements[i].ghost);
        hwloc_bitmap_free(bindings[i].cpus);
    }
    free(bindings);
    hwloc_topology_destroy(topology);
}

static void note_if_full(struct placement *placements, int count)
{
    cpu_set_t all[CPU_SETS] = {0};
    int64_t threads = 0;
    for (int i = 0; i < count; i++) {
        threads += placements[i].threads;
        if (placements[i].threads)
            CPU_OR_S(sizeof all, all, all, placements[i].cpus);
    }
    bool is_full = threads >= CPU_COUNT_S(sizeof all, all);
    for (int i = 0; i < count; i++)
        placements[i].is_full = is_full;
}

static void lead_machine(void)
{
    int *processes = allocate_or_die(job.size, sizeof *processes), count = 0;
    for (int i = 0; i < job.size; i++)
        if (job.processes[i].machine == job.self)
            processes[count++] = i;
    struct placement *placements = allocate_or_die(count, sizeof *placements);
    MPI_Request *requests = allocate_or_die(count, sizeof(MPI_Request));

    for (int i = 0; i < count; i++)
        PMPI_Irecv(&placements[i], sizeof *placements, MPI_BYTE, processes[i], JOB_TAG_PLACEMENT,
                   job.everyone, &requests[i]);
    wait_for_requests(count, requests, WAIT_FOR_START);
    note_if_full(placements, count);
    plan(placements, processes, count);
    for (int i = 0; i < count; i++)
        PMPI_Isend(&placements[i], sizeof *placements, MPI_BYTE, processes[i], JOB_TAG_PLAN,
                   job.everyone, &requests[i]);
    wait_for_requests(count, requests, WAIT_FOR_START);
    free(requests);
    free(placements);
    free(processes);
}

static void publish_ghost(int ghost)
{
    int *ghosts = allocate_or_die(job.size, sizeof *ghosts);
    wait_allgather(&ghost, ghosts, sizeof ghost, job.everyone);
    for (int i = 0; i < job.size; i++)
        job.processes[i].ghost = ghosts[i];
    free(ghosts);
}

bool placement_bind(void)
{
    bool ghost = job_is_ghost(job.self);
    int leader = job.processes[job.self].machine;
    /* It comes back unchanged if no plan can be made. */
    struct placement given, asked = {.threads = ghost ? 0 : computing_threads(),
                                     .kind = BINDING_SHARED,
                                     .ghost = job.processes[job.self].ghost,
                                     .shortage = SHORT_FOR_RANKS};
    sched_getaffinity(0, sizeof asked.cpus, asked.cpus);

    MPI_Request requests[2];
    PMPI_Irecv(&given, sizeof given, MPI_BYTE, leader, JOB_TAG_PLAN, job.everyone, &requests[0]);
    PMPI_Isend(&asked, sizeof asked, MPI_BYTE, leader, JOB_TAG_PLACEMENT, job.everyone,
               &requests[1]);
    if (leader == job.self)
        lead_machine();
    wait_for_requests(2, requests, WAIT_FOR_START);

    job.oversubscribed = given.shortage != SHORT_OF_NONE;
    job.is_crowded = given.shortage == SHORT_FOR_RANKS || (ghost && job.oversubscribed);
    job.is_full = given.is_full;
    if (settings.ghosts > 1)
        publish_ghost(given.ghost);
    if (!ghost)
        return false;
    ask_for_short_slices();
    if (CPU_EQUAL_S(sizeof given.cpus, given.cpus, asked.cpus) && given.kind == BINDING_SHARED)
        return false;
    return sched_setaffinity(0, sizeof given.cpus, given.cpus) == 0 && given.kind == BINDING_CORE;
}
