#include "md/tcl/tcl_forces.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/io/text.h"
#include "md/tcl/interpreter.h"
#include "md/topology/atom_names.h"

#include <stdlib.h>
#include <string.h>

/* Groups may overlap, so a script that never clears them could otherwise fill the memory. */
#define MOST_GROUP_MEMBERS 100000000

struct numbers {
    int count;
    size_t room;
    int32_t *at;
};

struct selection {
    struct numbers atoms;
    struct numbers members, ends; /* group g ends before members[ends[g]] */
};

/* An atom's forces are summed in one entry. */
struct force_list {
    int count;
    size_t room;
    struct atom_vector *at;
};

struct script_atom {
    struct vector position, total;
    int64_t total_for; /* the calculation that may see `total` */
    int32_t entry;     /* in `applied`, if the entry there is this atom's */
    bool added;        /* it is in wanted.atoms */
    bool listed;       /* only while the request is made */
};

struct tcl_forces {
    Tcl_Interp *tcl;
    const struct system *system;
    struct script_atom *atoms;

    /* What the script adds takes effect at the next calculation, as in NAMD. */
    struct selection wanted, active;
    struct numbers request;
    bool changed, wants_totals;

    int64_t calculations, step;
    double energy;
    struct force_list applied, previous; /* the second without the forces on groups */
    struct vector *group_forces;
};

static void append(struct numbers *list, int32_t number)
{
    list->at = reserve(list->at, &list->room, list->count + 1, sizeof *list->at);
    list->at[list->count++] = number;
}

static void copy_numbers(struct numbers *to, const struct numbers *from)
{
    to->count = 0;
    for (int i = 0; i < from->count; i++)
        append(to, from->at[i]);
}

static int group_start(const struct selection *selection, int group)
{
    return group ? selection->ends.at[group - 1] : 0;
}

static double group_mass(const struct tcl_forces *forces, const struct selection *selection,
                         int group)
{
    double mass = 0;
    for (int i = group_start(selection, group); i < selection->ends.at[group]; i++)
        mass += forces->system->mass[selection->members.at[i]];
    return mass;
}

static void apply(struct tcl_forces *forces, int atom, struct vector force)
{
    struct force_list *list = &forces->applied;
    int32_t *entry = &forces->atoms[atom].entry;
    if (*entry >= list->count || list->at[*entry].atom != atom) {
        list->at = reserve(list->at, &list->room, list->count + 1, sizeof *list->at);
        *entry = list->count++;
        list->at[*entry] = (struct atom_vector){.atom = atom};
    }
    list->at[*entry].value = vector_add(list->at[*entry].value, force);
}

/* Returns -1 after setting an error. */
static int get_atom(const struct tcl_forces *forces, Tcl_Obj *word)
{
    Tcl_WideInt number;
    if (Tcl_GetWideIntFromObj(NULL, word, &number) == TCL_OK && number >= 1 &&
        number <= forces->system->atom_count)
        return (int)number - 1;
    tcl_error(forces->tcl, "'%.80s' is not an atom. Here they count from 1 to %d.",
              Tcl_GetString(word), forces->system->atom_count);
    return -1;
}

static int find_atom(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    const struct tcl_forces *forces = context;
    long residue;
    if (Tcl_GetLongFromObj(tcl, words[1], &residue) != TCL_OK)
        return TCL_ERROR;
    const char *segment = Tcl_GetString(words[0]), *name = Tcl_GetString(words[2]);
    int atom = atom_names_find(forces->system, segment, residue, name);
    return atom < 0 ? tcl_error(tcl, "there is no atom %.40s in residue %ld of segment %.40s.",
                                name, residue, segment)
                    : tcl_return(tcl, Tcl_NewIntObj(atom + 1));
}

static int add_atom(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl;
    struct tcl_forces *forces = context;
    int atom = get_atom(forces, words[0]);
    if (atom < 0)
        return TCL_ERROR;
    if (!forces->atoms[atom].added) {
        append(&forces->wanted.atoms, atom);
        forces->atoms[atom].added = forces->changed = true;
    }
    return TCL_OK;
}

static int add_group(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    struct tcl_forces *forces = context;
    struct selection *wanted = &forces->wanted;
    int count, start = wanted->members.count;
    Tcl_Obj **members;
    if (Tcl_ListObjGetElements(tcl, words[0], &count, &members) != TCL_OK)
        return TCL_ERROR;
    if (count > MOST_GROUP_MEMBERS - start)
        return tcl_error(tcl, "the groups have more than %d atoms in all. Use clearconfig.",
                         MOST_GROUP_MEMBERS);
    double mass = 0;
    for (int i = 0; i < count; i++) {
        int atom = get_atom(forces, members[i]);
        if (atom < 0) {
            wanted->members.count = start;
            return TCL_ERROR;
        }
        append(&wanted->members, atom);
        mass += forces->system->mass[atom];
    }
    if (mass == 0) {
        wanted->members.count = start;
        return tcl_error(tcl, "a group needs an atom that has a mass.");
    }
    append(&wanted->ends, wanted->members.count);
    forces->changed = true;
    return tcl_return(tcl, Tcl_ObjPrintf("g%d", wanted->ends.count));
}

static int clear(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl, (void)words;
    struct tcl_forces *forces = context;
    struct selection *wanted = &forces->wanted;
    for (int i = 0; i < wanted->atoms.count; i++)
        forces->atoms[wanted->atoms.at[i]].added = false;
    forces->changed |= wanted->atoms.count || wanted->ends.count;
    wanted->atoms.count = wanted->members.count = wanted->ends.count = 0;
    return TCL_OK;
}

static int do_nothing(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context, (void)tcl, (void)words;
    return TCL_OK;
}

static int enable_totals(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl, (void)words;
    ((struct tcl_forces *)context)->wants_totals = true;
    return TCL_OK;
}

static int disable_totals(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl, (void)words;
    ((struct tcl_forces *)context)->wants_totals = false;
    return TCL_OK;
}

static int get_step(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)words;
    return tcl_return(tcl, Tcl_NewWideIntObj(((struct tcl_forces *)context)->step));
}

static bool set_element(Tcl_Interp *tcl, Tcl_Obj *array, Tcl_Obj *key, Tcl_Obj *value)
{
    Tcl_IncrRefCount(key);
    bool good = Tcl_ObjSetVar2(tcl, array, key, value, TCL_LEAVE_ERR_MSG);
    Tcl_DecrRefCount(key);
    return good;
}

enum quantity { POSITION, MASS, TOTAL_FORCE };

/* Of one atom or a group. NULL if some total force is not known yet. */
static Tcl_Obj *measure(const struct tcl_forces *forces, enum quantity quantity, int count,
                        const int32_t atoms[])
{
    struct vector sum = {0, 0, 0};
    double mass = 0;
    for (int i = 0; i < count; i++) {
        const struct script_atom *atom = &forces->atoms[atoms[i]];
        double own = forces->system->mass[atoms[i]];
        if (quantity == TOTAL_FORCE && atom->total_for != forces->calculations)
            return NULL;
        if (quantity == POSITION && count == 1)
            return tcl_new_vector(atom->position);
        sum = quantity == POSITION ? vector_add_scaled(sum, own, atom->position)
                                   : vector_add(sum, atom->total);
        mass += own;
    }
    return quantity == MASS
               ? Tcl_NewDoubleObj(mass)
               : tcl_new_vector(quantity == POSITION ? vector_scale(1 / mass, sum) : sum);
}

static int load(const struct tcl_forces *forces, Tcl_Obj *array, enum quantity quantity)
{
    const struct selection *active = &forces->active;
    for (int i = 0; i < active->atoms.count; i++) {
        Tcl_Obj *value = measure(forces, quantity, 1, &active->atoms.at[i]);
        if (value &&
            !set_element(forces->tcl, array, Tcl_NewIntObj(active->atoms.at[i] + 1), value))
            return TCL_ERROR;
    }
    for (int group = 0; group < active->ends.count; group++) {
        int start = group_start(active, group);
        Tcl_Obj *value =
            measure(forces, quantity, active->ends.at[group] - start, active->members.at + start);
        if (value && !set_element(forces->tcl, array, Tcl_ObjPrintf("g%d", group + 1), value))
            return TCL_ERROR;
    }
    return TCL_OK;
}

static int load_positions(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl;
    return load(context, words[0], POSITION);
}

static int load_masses(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl;
    return load(context, words[0], MASS);
}

static int load_totals(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    const struct tcl_forces *forces = context;
    return forces->wants_totals
               ? load(forces, words[0], TOTAL_FORCE)
               : tcl_error(tcl, "loadtotalforces needs enabletotalforces before it.");
}

static int load_previous(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    const struct force_list *list = &((struct tcl_forces *)context)->previous;
    for (int i = 0; i < list->count; i++)
        if (!set_element(tcl, words[0], Tcl_NewWideIntObj(list->at[i].atom + 1),
                         tcl_new_vector(list->at[i].value)))
            return TCL_ERROR;
    return TCL_OK;
}

static int add_force(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    struct tcl_forces *forces = context;
    struct vector force;
    if (!forces->group_forces)
        return tcl_error(tcl, "addforce works only within calcforces.");
    if (!tcl_get_vector(tcl, words[1], &force))
        return TCL_ERROR;
    const char *name = Tcl_GetString(words[0]);
    if (name[0] == 'g') {
        long group;
        if (!parse_whole(name + 1, 1, forces->active.ends.count, &group))
            return tcl_error(tcl, "there is no group '%.80s' at this step.", name);
        forces->group_forces[group - 1] = vector_add(forces->group_forces[group - 1], force);
        return TCL_OK;
    }
    int atom = get_atom(forces, words[0]);
    if (atom >= 0)
        apply(forces, atom, force);
    return atom >= 0 ? TCL_OK : TCL_ERROR;
}

static int add_energy(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    double energy;
    if (Tcl_GetDoubleFromObj(tcl, words[0], &energy) != TCL_OK)
        return TCL_ERROR;
    ((struct tcl_forces *)context)->energy += energy;
    return TCL_OK;
}

struct tcl_forces *tcl_forces_create(Tcl_Interp *tcl, const struct system *system)
{
    static const struct tcl_command commands[] = {
        {"atomid", find_atom, 3, 3, "segment residue name"},
        {"addatom", add_atom, 1, 1, "atom"},
        {"addgroup", add_group, 1, 1, "atoms"},
        {"clearconfig", clear, 0, 0, NULL},
        {"reconfig", do_nothing, 0, 0, NULL},
        {"enabletotalforces", enable_totals, 0, 0, NULL},
        {"disabletotalforces", disable_totals, 0, 0, NULL},
        {"getstep", get_step, 0, 0, NULL},
        {"loadcoords", load_positions, 1, 1, "array"},
        {"loadmasses", load_masses, 1, 1, "array"},
        {"loadtotalforces", load_totals, 1, 1, "array"},
        {"loadforces", load_previous, 1, 1, "array"},
        {"addforce", add_force, 2, 2, "atom|group force"},
        {"addenergy", add_energy, 1, 1, "energy"},
        {0},
    };
    struct tcl_forces *forces = allocate(1, sizeof *forces);
    forces->tcl = tcl;
    forces->system = system;
    forces->atoms = allocate(system->atom_count, sizeof *forces->atoms);
    tcl_add_commands(tcl, commands, forces);
    return forces;
}

static void free_selection(struct selection *selection)
{
    free(selection->atoms.at);
    free(selection->members.at);
    free(selection->ends.at);
}

void tcl_forces_destroy(struct tcl_forces *forces)
{
    if (!forces)
        return;
    free(forces->previous.at);
    free(forces->applied.at);
    free(forces->request.at);
    free_selection(&forces->active);
    free_selection(&forces->wanted);
    free(forces->atoms);
    free(forces);
}

bool tcl_forces_load(struct tcl_forces *forces, const char *script)
{
    Tcl_Obj *source[] = {Tcl_NewStringObj("::source", -1), Tcl_NewStringObj(script, -1)};
    Tcl_Obj *command = Tcl_NewListObj(2, source);
    Tcl_IncrRefCount(command);
    int status =
        Tcl_EvalObjEx(forces->tcl, strchr(script, '\n') ? source[1] : command, TCL_EVAL_GLOBAL);
    Tcl_DecrRefCount(command);
    if (status != TCL_OK && status != TCL_RETURN)
        return interpreter_fail(forces->tcl, "tclForcesScript");
    interpreter_print_result(forces->tcl);
    Tcl_ResetResult(forces->tcl);
    return true;
}

static void request_each(struct tcl_forces *forces, const struct numbers *atoms)
{
    for (int i = 0; i < atoms->count; i++) {
        if (!forces->atoms[atoms->at[i]].listed)
            append(&forces->request, atoms->at[i]);
        forces->atoms[atoms->at[i]].listed = true;
    }
}

struct tcl_request tcl_forces_request(struct tcl_forces *forces)
{
    bool changed = forces->changed;
    if (changed) {
        copy_numbers(&forces->active.atoms, &forces->wanted.atoms);
        copy_numbers(&forces->active.members, &forces->wanted.members);
        copy_numbers(&forces->active.ends, &forces->wanted.ends);
        forces->request.count = 0;
        request_each(forces, &forces->active.atoms);
        request_each(forces, &forces->active.members);
        for (int i = 0; i < forces->request.count; i++)
            forces->atoms[forces->request.at[i]].listed = false;
    }
    forces->changed = false;
    return (struct tcl_request){forces->request.count, forces->request.at, changed,
                                forces->wants_totals};
}

void tcl_forces_take_positions(struct tcl_forces *forces, int count,
                               const struct atom_vector positions[])
{
    for (int i = 0; i < count; i++)
        forces->atoms[positions[i].atom].position = positions[i].value;
}

void tcl_forces_take_totals(struct tcl_forces *forces, int count, const struct atom_vector totals[])
{
    for (int i = 0; i < count; i++) {
        forces->atoms[totals[i].atom].total = totals[i].value;
        forces->atoms[totals[i].atom].total_for = forces->calculations + 1;
    }
}

static void remember_forces(struct tcl_forces *forces)
{
    struct force_list *previous = &forces->previous;
    previous->count = forces->applied.count;
    previous->at = reserve(previous->at, &previous->room, previous->count, sizeof *previous->at);
    for (int i = 0; i < previous->count; i++)
        previous->at[i] = forces->applied.at[i];
}

/* A group's force is shared out by mass. */
static void spread_group_forces(struct tcl_forces *forces)
{
    const struct selection *active = &forces->active;
    for (int group = 0; group < active->ends.count; group++) {
        struct vector force = forces->group_forces[group];
        if (vector_dot(force, force) == 0)
            continue;
        double mass = group_mass(forces, active, group);
        for (int i = group_start(active, group); i < active->ends.at[group]; i++) {
            int atom = active->members.at[i];
            apply(forces, atom, vector_scale(forces->system->mass[atom] / mass, force));
        }
    }
}

bool tcl_forces_calculate(struct tcl_forces *forces, int64_t step, struct tcl_result *result)
{
    forces->calculations++;
    forces->step = step;
    forces->energy = 0;
    forces->applied.count = 0;
    forces->group_forces = allocate(forces->active.ends.count, sizeof *forces->group_forces);
    bool good = Tcl_EvalEx(forces->tcl, "calcforces", -1, TCL_EVAL_GLOBAL) == TCL_OK;
    if (good) {
        interpreter_print_result(forces->tcl);
        remember_forces(forces);
        spread_group_forces(forces);
        *result = (struct tcl_result){forces->energy, forces->applied.count, forces->applied.at};
    } else {
        interpreter_fail(forces->tcl, "tclForces");
        fail("at step %lld, %s", (long long)step, failure);
    }
    Tcl_ResetResult(forces->tcl);
    free(forces->group_forces);
    forces->group_forces = NULL;
    return good;
}
