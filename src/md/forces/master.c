/* No buffer needs a guard. A rank writes to the master only after a reply, which the master sent
 * when it had read all that came before; and the master replies only when all ranks have written.
 */
#include "md/forces/master.h"

#include "md/base/collective.h"
#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Each has a counter and a part of the buffer. Only the master has the last two parts. */
enum message { REPLY, POSITIONS, TOTAL_FORCES, MESSAGE_KINDS };

/* The forces follow, and then the atoms of the request. */
struct reply {
    int64_t force_count;
    int32_t request_count; /* -1 if the request is unchanged */
    int32_t wants_totals;
};

struct master {
    struct exchange *exchange;
    int64_t expected[MESSAGE_KINDS];
    char *outgoing;
    size_t outgoing_room;

    int request_count;
    int32_t *request;
    bool wants_totals;

    /* By an atom's number. Entries of atoms that have left are stale, so own_index() checks them.
     */
    int32_t *index_of;
    float **forces; /* by index in the atom_state */
    size_t force_room;
    /* A rank's report is a count and that many atoms. It starts at this record of its part. */
    size_t *starts;

    /* Only on rank 0. */
    struct tcl_forces *script;
    bool replied;
    bool totals_due;
    size_t *total_starts; /* as they were when the total forces were sent */
    int *rank_of; /* 1 more than the rank that has reported an atom in this evaluation, or 0 */
};

static size_t offset_of(const struct engine *engine, int message)
{
    size_t atoms = engine->system->atom_count, record = sizeof(struct atom_vector);
    size_t reply = sizeof(struct reply) + atoms * record + (atoms + atoms % 2) * sizeof(int32_t);
    return message == REPLY ? 0 : reply + (message - POSITIONS) * (atoms + engine->ranks) * record;
}

struct master *master_create(const struct engine *engine, struct tcl_forces *script)
{
    size_t atoms = engine->system->atom_count;
    struct master *master = allocate(1, sizeof *master);
    master->exchange = exchange_create(
        engine->comm, offset_of(engine, engine->rank == 0 ? MESSAGE_KINDS : POSITIONS),
        MESSAGE_KINDS, true);
    master->index_of = allocate(atoms, sizeof *master->index_of);
    master->starts = allocate(engine->ranks + 1, sizeof *master->starts);
    master->total_starts = allocate(engine->ranks, sizeof *master->total_starts);
    master->script = script;
    master->rank_of = allocate(script ? atoms : 0, sizeof *master->rank_of);
    return master;
}

void master_destroy(struct master *master)
{
    if (!master)
        return;
    exchange_destroy(master->exchange);
    free(master->rank_of);
    free(master->total_starts);
    free(master->starts);
    free(master->forces);
    free(master->index_of);
    free(master->request);
    free(master->outgoing);
    free(master);
}

void master_share_request(struct engine *engine)
{
    struct master *master = engine->master;
    struct tcl_request request =
        master->script ? tcl_forces_request(master->script) : (struct tcl_request){0};
    size_t size = request.count * sizeof *request.atoms;
    free(master->request);
    master->request = collective_share(request.atoms, &size, engine->comm);
    master->request_count = size / sizeof *request.atoms;
    master->wants_totals = request.wants_totals;
    collective_broadcast(&master->wants_totals, 1, MPI_C_BOOL, 0, engine->comm);
}

bool master_wants_total_forces(const struct master *master)
{
    return master && master->wants_totals;
}

void master_assign(struct engine *engine)
{
    struct master *master = engine->master;
    master->forces =
        reserve(master->forces, &master->force_room, engine->atoms.count, sizeof *master->forces);
    for (int patch = 0; patch < engine->plan.home_count; patch++) {
        const struct local_patch *home = &engine->plan.patches[patch];
        for (int i = home->first; i < home->first + home->count; i++) {
            master->index_of[engine->atoms.numbers[i]] = i;
            master->forces[i] = engine_force_of(engine, home, i);
        }
    }
    const struct layout *layout = &engine->layout;
    memset(master->starts, 0, (engine->ranks + 1) * sizeof *master->starts);
    for (int patch = 0; patch < layout->grid.count; patch++)
        master->starts[layout->homes[patch] + 1] += layout->populations[patch];
    for (int rank = 0; rank < engine->ranks; rank++)
        master->starts[rank + 1] += master->starts[rank] + 1;
}

/* -1 if the atom is on another rank. */
static int own_index(const struct engine *engine, int64_t atom)
{
    int index = engine->master->index_of[atom];
    return index < engine->atoms.count && engine->atoms.numbers[index] == atom ? index : -1;
}

static void *make_room(struct master *master, size_t bytes)
{
    return master->outgoing = reserve(master->outgoing, &master->outgoing_room, bytes, 1);
}

static void send(struct master *master, size_t bytes, struct destination to)
{
    struct channel *channel = exchange_multicast(master->exchange, master->outgoing, bytes, 1, &to);
    exchange_start(master->exchange, 1, &channel);
    exchange_free_channel(channel);
}

/* As in NAMD, the total force on a fixed atom is 0. */
static void report(struct engine *engine, enum message message, const struct vector values[])
{
    struct master *master = engine->master;
    struct atom_vector *records = make_room(master, (master->request_count + 1) * sizeof *records);
    int count = 0;
    for (int i = 0; i < master->request_count; i++) {
        int index = own_index(engine, master->request[i]);
        if (index < 0)
            continue;
        bool hidden = message == TOTAL_FORCES && engine_holds_atom(engine, index);
        records[++count] = (struct atom_vector){master->request[i],
                                                hidden ? (struct vector){0, 0, 0} : values[index]};
    }
    records[0] = (struct atom_vector){.atom = count};
    size_t offset = offset_of(engine, message) + master->starts[engine->rank] * sizeof *records;
    send(master, (count + 1) * sizeof *records, (struct destination){0, message, offset});
    master->expected[message] += engine->ranks;
}

void master_start(struct engine *engine)
{
    report(engine, POSITIONS, engine->atoms.positions);
    engine->master->expected[REPLY]++;
    engine->master->replied = false;
}

void master_end(struct engine *engine, const struct weights *weights)
{
    struct master *master = engine->master;
    /* With multiple time steps, the forces of the step that first asks for them are not whole. */
    master->totals_due =
        master->wants_totals && (weights->whole || engine->fixed.full_elect_period == 1);
    if (!master->totals_due)
        return;
    report(engine, TOTAL_FORCES,
           weights->whole ? engine->atom_data.whole_forces : engine->atom_data.forces);
    memcpy(master->total_starts, master->starts, engine->ranks * sizeof *master->starts);
}

static bool has_come(const struct master *master, enum message message, bool wait)
{
    struct arrival all = {message, master->expected[message]};
    return (wait ? exchange_wait_any : exchange_test_any)(master->exchange, 1, &all) >= 0;
}

static const struct atom_vector *report_of(const struct engine *engine, enum message message,
                                           int rank)
{
    const struct master *master = engine->master;
    const char *part = (char *)exchange_buffer(master->exchange) + offset_of(engine, message);
    return (const struct atom_vector *)part +
           (message == POSITIONS ? master->starts : master->total_starts)[rank];
}

static void read_reports(struct engine *engine)
{
    struct master *master = engine->master;
    for (int rank = 0; rank < engine->ranks; rank++) {
        const struct atom_vector *records = report_of(engine, POSITIONS, rank);
        tcl_forces_take_positions(master->script, (int)records->atom, records + 1);
        for (int i = 1; i <= records->atom; i++)
            master->rank_of[records[i].atom] = rank + 1;
        records = report_of(engine, TOTAL_FORCES, rank);
        if (master->totals_due)
            tcl_forces_take_totals(master->script, (int)records->atom, records + 1);
    }
}

/* A script may push atoms that it has not asked for. Nobody has said where those are, so their
 * forces go to every rank. */
static void reply_to(struct engine *engine, int rank, const struct tcl_result *result,
                     const struct tcl_request *request)
{
    struct master *master = engine->master;
    size_t request_size = request->changed ? request->count * sizeof *request->atoms : 0;
    struct reply *reply =
        make_room(master, sizeof *reply + result->count * sizeof *result->forces + request_size);
    struct atom_vector *forces = (struct atom_vector *)(reply + 1);
    int count = 0;
    for (int i = 0; i < result->count; i++) {
        int holder = master->rank_of[result->forces[i].atom];
        if (holder == 0 || holder == rank + 1)
            forces[count++] = result->forces[i];
    }
    *reply = (struct reply){count, request->changed ? request->count : -1, request->wants_totals};
    if (request_size)
        memcpy(forces + count, request->atoms, request_size);
    send(master, sizeof *reply + count * sizeof *forces + request_size,
         (struct destination){rank, REPLY, 0});
}

/* After an error the replies are empty, until the ranks agree to stop. */
static void run_script(struct engine *engine)
{
    struct master *master = engine->master;
    struct tcl_result result = {0};
    timer_begin(PHASE_SCRIPTS);
    read_reports(engine);
    if (!engine_has_fault(engine) && !tcl_forces_calculate(master->script, engine->step, &result))
        engine_note_failure(engine);
    timer_end();
    engine->workers->sums.misc += result.energy;
    struct tcl_request request = tcl_forces_request(master->script);
    for (int rank = engine->ranks - 1; rank >= 0; rank--)
        reply_to(engine, rank, &result, &request);
    for (int i = 0; i < master->request_count; i++)
        master->rank_of[master->request[i]] = 0;
    master->replied = true;
}

static void obey_reply(struct engine *engine)
{
    struct master *master = engine->master;
    const struct reply *reply = exchange_buffer(master->exchange);
    const struct atom_vector *forces = (const struct atom_vector *)(reply + 1);
    for (int i = 0; i < reply->force_count; i++) {
        int index = own_index(engine, forces[i].atom);
        if (index >= 0)
            engine_add_external_force(engine, master->forces[index], engine->atoms.positions[index],
                                      forces[i].value, &engine->workers->sums);
    }
    master->wants_totals = reply->wants_totals;
    if (reply->request_count < 0)
        return;
    free(master->request);
    master->request_count = reply->request_count;
    master->request = allocate(master->request_count, sizeof *master->request);
    memcpy(master->request, forces + reply->force_count,
           master->request_count * sizeof *master->request);
}

bool master_finish(struct engine *engine, bool wait)
{
    const struct master *master = engine->master;
    if (master->script && !master->replied) {
        if (!has_come(master, POSITIONS, wait) || !has_come(master, TOTAL_FORCES, wait))
            return false;
        run_script(engine);
    }
    if (!has_come(master, REPLY, wait))
        return false;
    obey_reply(engine);
    return true;
}
