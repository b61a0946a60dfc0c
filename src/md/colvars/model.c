#include "md/colvars/model.h"

#include "md/base/failure.h"

#include <stdlib.h>

/* The lists that a configuration adds to. */
#define FOR_EACH_LIST(DO)                                                                          \
    DO(members);                                                                                   \
    DO(sets);                                                                                      \
    DO(components);                                                                                \
    DO(variables);                                                                                 \
    DO(terms);                                                                                     \
    DO(lambdas);                                                                                   \
    DO(biases);                                                                                    \
    DO(named_groups);                                                                              \
    DO(named_atoms)

#define LIST_BYTES(list) ((list).count * sizeof *(list).at)

struct colvars *colvars_create(const struct colvars_system *system)
{
    struct colvars *colvars = allocate(1, sizeof *colvars);
    colvars->system = *system;
    colvars->trajectory_frequency = 100;
    colvars->restart_frequency = -1;
    colvars->timestep = 1;
#define START(list)                                                                                \
    colvars->list.at = reserve(NULL, &colvars->list.capacity, 0, sizeof *colvars->list.at)
    FOR_EACH_LIST(START);
    model_index_atoms(colvars);
    return colvars;
}

void colvars_destroy(struct colvars *colvars)
{
    if (!colvars)
        return;
#define FREE(list) free(colvars->list.at)
    FOR_EACH_LIST(FREE);
    free(colvars->first_member);
    free(colvars->atoms.at);
    free(colvars);
}

void model_roll_back(struct colvars *colvars, const struct colvars *before)
{
    struct colvars restored = *before;
#define KEEP_MEMORY(list)                                                                          \
    restored.list.at = colvars->list.at, restored.list.capacity = colvars->list.capacity
    FOR_EACH_LIST(KEEP_MEMORY);
    *colvars = restored;
}

void *colvars_pack(const struct colvars *colvars, size_t *size)
{
    *size = sizeof *colvars;
#define MEASURE(list) *size += LIST_BYTES(colvars->list)
    FOR_EACH_LIST(MEASURE);
    char *bytes = allocate(*size, 1);
    char *next = mempcpy(bytes, colvars, sizeof *colvars);
#define PACK(list) next = mempcpy(next, colvars->list.at, LIST_BYTES(colvars->list))
    FOR_EACH_LIST(PACK);
    (void)next;
    return bytes;
}

static const void *take(const char **next, size_t size)
{
    *next += size;
    return *next - size;
}

static void *take_copy(const char **next, size_t size)
{
    return memcpy(allocate(size, 1), take(next, size), size);
}

struct colvars *colvars_unpack(const void *bytes)
{
    const char *next = bytes;
    struct colvars *colvars = take_copy(&next, sizeof *colvars);
#define UNPACK(list)                                                                               \
    colvars->list.at = take_copy(&next, LIST_BYTES(colvars->list)),                                \
    colvars->list.capacity = colvars->list.count
    FOR_EACH_LIST(UNPACK);
    colvars->system = (struct colvars_system){.atom_count = colvars->system.atom_count};
    colvars->first_member = colvars->atoms.at = NULL;
    model_index_atoms(colvars);
    return colvars;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->atom != b->atom ? a->atom - b->atom : a->set - b->set;
}

void model_index_atoms(struct colvars *colvars)
{
    int atom_count = colvars->system.atom_count;
    qsort(colvars->members.at, colvars->members.count, sizeof(struct member), compare_members);
    free(colvars->first_member);
    int32_t *first = colvars->first_member = allocate(atom_count + 1, sizeof(int32_t));
    for (size_t i = 0; i < colvars->members.count; i++)
        first[colvars->members.at[i].atom + 1]++;
    colvars->atoms.count = 0;
    for (int atom = 0; atom < atom_count; atom++) {
        if (first[atom + 1])
            *LIST_ADD(colvars->atoms) = atom;
        first[atom + 1] += first[atom];
    }
}

const int32_t *colvars_atoms(const struct colvars *colvars, int *count)
{
    *count = colvars->atoms.count;
    return colvars->atoms.at;
}

bool colvars_uses_atom(const struct colvars *colvars, int atom)
{
    return colvars->first_member[atom] < colvars->first_member[atom + 1];
}

struct variable *model_find_variable(const struct colvars *colvars, const char *name)
{
    for (size_t i = 0; i < colvars->variables.count; i++)
        if (strcmp(colvars->variables.at[i].name, name) == 0)
            return &colvars->variables.at[i];
    return NULL;
}

struct bias *model_find_bias(const struct colvars *colvars, const char *name)
{
    for (size_t i = 0; i < colvars->biases.count; i++)
        if (strcmp(colvars->biases.at[i].name, name) == 0)
            return &colvars->biases.at[i];
    return NULL;
}

bool colvars_value(const struct colvars *colvars, const char *name, double *value)
{
    const struct variable *variable = model_find_variable(colvars, name);
    if (!variable)
        return fail("there is no colvar named '%.200s'.", name);
    *value = variable->value;
    return true;
}

bool colvars_delete_bias(struct colvars *colvars, const char *name)
{
    struct bias *bias = model_find_bias(colvars, name);
    if (!bias)
        return fail("there is no bias named '%.200s'.", name);
    const struct bias *last = colvars->biases.at + --colvars->biases.count;
    memmove(bias, bias + 1, (last - bias) * sizeof *bias);
    colvars->columns_changed = true;
    return true;
}
