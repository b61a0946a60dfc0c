#include "md/topology/atom_names.h"

#include "md/io/word.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct atom_name atom_name_make(const char *segment, long residue, const char *name, int atom)
{
    struct atom_name made = {.residue = residue == (int32_t)residue ? residue : INT32_MIN,
                             .atom = atom};
    snprintf(made.segment, sizeof made.segment, "%.11s", segment);
    snprintf(made.name, sizeof made.name, "%.11s", name);
    to_upper_case(made.segment);
    to_upper_case(made.name);
    return made;
}

static int compare_names(const void *left, const void *right)
{
    const struct atom_name *a = left, *b = right;
    if (a->residue != b->residue)
        return a->residue < b->residue ? -1 : 1;
    int order = strcmp(a->segment, b->segment);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_atoms(const void *left, const void *right)
{
    const struct atom_name *a = left, *b = right;
    int order = compare_names(a, b);
    return order ? order : a->atom - b->atom;
}

void atom_names_sort(struct atom_name names[], int count)
{
    qsort(names, count, sizeof *names, compare_atoms);
}

int atom_names_find(const struct system *system, const char *segment, long residue,
                    const char *name)
{
    if (!system->names)
        return -1;
    struct atom_name key = atom_name_make(segment, residue, name, 0);
    const struct atom_name *found =
        bsearch(&key, system->names, system->atom_count, sizeof key, compare_names);
    while (found && found > system->names && compare_names(found - 1, &key) == 0)
        found--;
    return found ? found->atom : -1;
}
