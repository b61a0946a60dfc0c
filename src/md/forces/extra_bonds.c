/* Evaluations take turns on two buffers, each with its counter, so neither needs a guard. A rank
 * writes to one again only after it has had its peer's positions for the evaluation in between,
 * which the peer sent when it had finished reading. */
#include "md/forces/extra_bonds.h"

#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/bonded/extra_term.h"

#include <stdlib.h>
#include <string.h>

/* An atom of this rank that is in some term. */
struct own_atom {
    int index;    /* in the atom_state */
    float *force; /* in its home's forces */
};

struct extra_bonds {
    struct exchange *exchange;
    struct channel *channels[2];
    int64_t expected[2];
    int turn, peer_count;

    /* A buffer has the atoms of one rank after another. This rank's start at `first`. */
    int *ranks, *places; /* by system.extra_atom_of */
    int first, own_count;
    struct own_atom *own;

    int term_count;
    int *terms; /* those with an atom on this rank */
};

struct extra_bonds *extra_bonds_create(const struct system *system, MPI_Comm comm)
{
    if (system->extra_count == 0)
        return NULL;
    size_t atoms = system->extra_atom_count;
    struct extra_bonds *extra = allocate(1, sizeof *extra);
    extra->exchange = exchange_create(comm, 2 * atoms * sizeof(struct vector), 2, false);
    extra->ranks = allocate(atoms, sizeof *extra->ranks);
    extra->places = allocate(atoms, sizeof *extra->places);
    extra->own = allocate(atoms, sizeof *extra->own);
    extra->terms = allocate(system->extra_count, sizeof *extra->terms);
    return extra;
}

void extra_bonds_destroy(struct extra_bonds *extra)
{
    if (!extra)
        return;
    exchange_free_channel(extra->channels[0]);
    exchange_free_channel(extra->channels[1]);
    exchange_destroy(extra->exchange);
    free(extra->terms);
    free(extra->own);
    free(extra->places);
    free(extra->ranks);
    free(extra);
}

static struct vector *buffer_of(const struct engine *engine, int turn)
{
    struct vector *buffers = exchange_buffer(engine->extra_bonds->exchange);
    return buffers + (size_t)turn * engine->system->extra_atom_count;
}

/* Collective. */
static void locate_atoms(const struct engine *engine, struct extra_bonds *extra)
{
    const struct system *system = engine->system;
    int count = system->extra_atom_count;
    memset(extra->ranks, 0, count * sizeof *extra->ranks);
    for (int i = 0; i < engine->atoms.count; i++)
        if (system->extra_atom_of[engine->atoms.numbers[i]] >= 0)
            extra->ranks[system->extra_atom_of[engine->atoms.numbers[i]]] = engine->rank;
    collective_reduce(extra->ranks, count, MPI_INT, MPI_MAX, engine->comm);

    int *next = allocate(engine->ranks + 1, sizeof *next);
    for (int atom = 0; atom < count; atom++)
        next[extra->ranks[atom] + 1]++;
    extra->own_count = next[engine->rank + 1];
    for (int rank = 0; rank < engine->ranks; rank++)
        next[rank + 1] += next[rank];
    extra->first = next[engine->rank];
    for (int atom = 0; atom < count; atom++)
        extra->places[atom] = next[extra->ranks[atom]]++;
    free(next);
}

static void find_own_atoms(const struct engine *engine, struct extra_bonds *extra)
{
    const struct local_patch *homes = engine->plan.patches;
    for (const struct local_patch *home = homes; home < homes + engine->plan.home_count; home++)
        for (int i = home->first; i < home->first + home->count; i++) {
            int atom = engine->system->extra_atom_of[engine->atoms.numbers[i]];
            if (atom >= 0)
                extra->own[extra->places[atom] - extra->first] =
                    (struct own_atom){i, engine_force_of(engine, home, i)};
        }
}

/* Marks in `shares` the ranks that have an atom of one of this rank's terms. */
static void choose_terms(const struct engine *engine, struct extra_bonds *extra, bool shares[])
{
    const struct system *system = engine->system;
    extra->term_count = 0;
    for (int t = 0; t < system->extra_count; t++) {
        const struct extra_term *term = &system->extra_terms[t];
        int ranks[4] = {0};
        bool own = false, omitted = engine_omits_fixed(engine);
        for (int i = 0; i < term->width; i++) {
            ranks[i] = extra->ranks[system->extra_atom_of[term->atoms[i]]];
            own |= ranks[i] == engine->rank;
            omitted = omitted && system->flags[term->atoms[i]] & ATOM_FIXED;
        }
        if (!own || omitted)
            continue;
        extra->terms[extra->term_count++] = t;
        for (int i = 0; i < term->width; i++)
            shares[ranks[i]] = true;
    }
}

static void make_channels(const struct engine *engine, struct extra_bonds *extra,
                          const bool shares[])
{
    struct destination *peers = allocate(engine->ranks, sizeof *peers);
    for (int turn = 0; turn < 2; turn++) {
        const struct vector *own = buffer_of(engine, turn) + extra->first;
        size_t offset = (own - buffer_of(engine, 0)) * sizeof *own;
        extra->peer_count = 0;
        for (int rank = 0; rank < engine->ranks; rank++)
            if (shares[rank] && rank != engine->rank)
                peers[extra->peer_count++] = (struct destination){rank, turn, offset};
        exchange_free_channel(extra->channels[turn]);
        extra->channels[turn] = NULL;
        if (extra->peer_count)
            extra->channels[turn] = exchange_multicast(
                extra->exchange, own, extra->own_count * sizeof *own, extra->peer_count, peers);
    }
    free(peers);
}

void extra_bonds_assign(struct engine *engine)
{
    struct extra_bonds *extra = engine->extra_bonds;
    if (!extra)
        return;
    bool *shares = allocate(engine->ranks, sizeof *shares);
    locate_atoms(engine, extra);
    find_own_atoms(engine, extra);
    choose_terms(engine, extra, shares);
    make_channels(engine, extra, shares);
    free(shares);
}

void extra_bonds_send(struct engine *engine)
{
    struct extra_bonds *extra = engine->extra_bonds;
    int turn = extra->turn ^= 1;
    struct vector *own = buffer_of(engine, turn) + extra->first;
    for (int i = 0; i < extra->own_count; i++)
        own[i] = engine->atoms.positions[extra->own[i].index];
    extra->expected[turn] += extra->peer_count;
    if (extra->peer_count)
        exchange_start(extra->exchange, 1, &extra->channels[turn]);
}

/* The rank of a term's first atom counts its energy. */
static void add_term(const struct engine *engine, const struct extra_term *term,
                     const struct vector *buffer, struct bonded_sums *sums)
{
    const struct extra_bonds *extra = engine->extra_bonds;
    struct vector positions[4], forces[4];
    const struct own_atom *own[4] = {NULL};
    for (int i = 0; i < term->width; i++) {
        int place = extra->places[engine->system->extra_atom_of[term->atoms[i]]];
        positions[i] = buffer[place];
        if (place >= extra->first && place < extra->first + extra->own_count)
            own[i] = &extra->own[place - extra->first];
    }
    extra_term_compute(term, &engine->cell, positions, forces, own[0] ? sums : NULL);
    for (int i = 0; i < term->width; i++)
        if (own[i])
            force_add(own[i]->force, forces[i]);
}

bool extra_bonds_finish(struct engine *engine, bool wait, bool with_sums)
{
    const struct extra_bonds *extra = engine->extra_bonds;
    struct arrival all = {extra->turn, extra->expected[extra->turn]};
    if (extra->peer_count &&
        (wait ? exchange_wait_any : exchange_test_any)(extra->exchange, 1, &all) < 0)
        return false;
    timer_begin(PHASE_BONDED);
    const struct vector *buffer = buffer_of(engine, extra->turn);
    for (int i = 0; i < extra->term_count; i++)
        add_term(engine, &engine->system->extra_terms[extra->terms[i]], buffer,
                 with_sums ? &engine->workers->bonded_sums : NULL);
    timer_end();
    return true;
}
