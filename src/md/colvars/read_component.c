#include "md/colvars/read_component.h"

#include "md/colvars/read_atoms.h"
#include "md/colvars/sums.h"

#include <stdlib.h>

enum { LARGEST_EXPONENT = 100 };

static const struct {
    const char *keyword;
    int required;
    const char *groups[4];
} kinds[] = {
    [COMPONENT_DISTANCE] = {"distance", 2, {"group1", "group2"}},
    [COMPONENT_DISTANCE_Z] = {"distanceZ", 2, {"main", "ref", "ref2"}},
    [COMPONENT_DISTANCE_XY] = {"distanceXY", 2, {"main", "ref", "ref2"}},
    [COMPONENT_ANGLE] = {"angle", 3, {"group1", "group2", "group3"}},
    [COMPONENT_DIHEDRAL] = {"dihedral", 4, {"group1", "group2", "group3", "group4"}},
    [COMPONENT_GYRATION] = {"gyration", 1, {"atoms"}},
    [COMPONENT_RMSD] = {"rmsd", 1, {"atoms"}},
};

static const char other_components[] =
    "alchFLambda alchLambda alpha aspath aspathCV azpath azpathCV cartesian coordNum customColvar "
    "dihedralPC dipoleAngle dipoleMagnitude distanceDir distanceInv distancePairs distanceVec "
    "eigenvector eulerPhi eulerPsi eulerTheta groupCoord gspath gspathCV gzpath gzpathCV hBond "
    "inertia inertiaZ linearCombination mapTotal neuralNetwork orientation orientationAngle "
    "orientationProj polarPhi polarTheta selfCoordNum spinAngle tilt torchANN";

/* Subtracts the positions' mean from them, and returns it. */
static struct vector remove_mean(struct vector positions[], size_t count)
{
    struct vector mean = {0, 0, 0};
    for (size_t i = 0; i < count; i++)
        mean = vector_add_scaled(mean, 1.0 / count, positions[i]);
    for (size_t i = 0; i < count; i++)
        positions[i] = vector_subtract(positions[i], mean);
    return mean;
}

/* Fits, rmsd and gyration weigh all atoms alike. `references` may be NULL. */
static int add_even_set(struct colvars *colvars, const struct atom_list *atoms, bool has_shape,
                        const struct vector references[])
{
    int set = sums_add_set(colvars, has_shape);
    for (size_t i = 0; i < atoms->count; i++)
        *LIST_ADD(colvars->members) = (struct member){
            atoms->at[i], set, 1.0 / atoms->count, references ? references[i] : (struct vector){0}};
    return set;
}

static int add_center_of_mass(struct colvars *colvars, struct section *section,
                              const struct atom_list *atoms)
{
    const double *mass = colvars->system.mass;
    double total = 0;
    for (size_t i = 0; i < atoms->count; i++)
        total += mass[atoms->at[i]];
    if (atoms->count && !(total > 0))
        problems_add(section->problems, section->line, "the atoms of %s have no mass.",
                     section->name);
    int set = sums_add_set(colvars, false);
    for (size_t i = 0; total > 0 && i < atoms->count; i++)
        *LIST_ADD(colvars->members) =
            (struct member){atoms->at[i], set, .weight = mass[atoms->at[i]] / total};
    return set;
}

static struct atom_list require_atoms(struct colvars *colvars, struct section *section)
{
    int problems = section->problems->count;
    struct atom_list atoms = read_atoms(colvars, section);
    if (atoms.count == 0 && section->problems->count == problems)
        problems_add(section->problems, section->line, "%s has no atoms.", section->name);
    return atoms;
}

static void read_fitted_atoms(struct colvars *colvars, struct section *section,
                              const struct atom_list *own, bool to_origin, struct atom_group *group)
{
    const struct entry *entry = section_find(section, "fittingGroup refPositionsGroup");
    struct atom_list others = {0};
    if (entry) {
        struct section fitting = section_open(section, entry);
        others = require_atoms(colvars, &fitting);
        section_close(&fitting);
    }
    const struct atom_list *atoms = entry ? &others : own;
    size_t count = 0;
    struct vector *references = NULL;
    if (group->rotate || !to_origin)
        references = read_references(section, atoms, !group->rotate, &count);
    struct vector mean = remove_mean(references, references ? count : 0);
    if (group->center && !to_origin)
        group->target = mean;
    group->fit = add_even_set(colvars, atoms, group->rotate, group->rotate ? references : NULL);
    free(references);
    free(others.at);
}

/* Returns whether the section says how to fit, even if that is not at all. */
static bool read_fit(struct colvars *colvars, struct section *section,
                     const struct atom_list *atoms, struct atom_group *group)
{
    bool to_origin = false, gradients = true;
    bool given = option_switch(section, "centerToOrigin", &to_origin);
    group->center = to_origin;
    given |= option_switch(section, "centerToReference centerReference", &group->center) != NULL;
    given |= option_switch(section, "rotateToReference rotateReference", &group->rotate) != NULL;
    option_switch(section, "enableFitGradients", &gradients);
    if (to_origin && !group->center)
        problems_add(section->problems, section->line,
                     "centerToOrigin needs centerToReference on.");
    const struct entry *fitting = section_next(section, "fittingGroup refPositionsGroup", NULL);
    if (group->center || group->rotate) {
        group->fit_gradients = gradients;
        read_fitted_atoms(colvars, section, atoms, to_origin, group);
    } else if (fitting && !given) {
        problems_add(section->problems, fitting->line,
                     "%s needs centerToReference or rotateToReference.", fitting->keyword);
    }
    section_ignore(section, REFERENCE_KEYWORDS);
    return given;
}

static void read_center(struct colvars *colvars, struct section *section, struct atom_group *group)
{
    const struct entry *dummy = option_vector(section, "dummyAtom", &group->dummy);
    struct atom_list atoms = (dummy ? read_atoms : require_atoms)(colvars, section);
    group->forces = true;
    option_switch(section, "enableForces", &group->forces);
    read_fit(colvars, section, &atoms, group);
    group->set = dummy ? -1 : add_center_of_mass(colvars, section, &atoms);
    group->forces &= !dummy;
    if (dummy && (atoms.count || group->center || group->rotate))
        problems_add(section->problems, dummy->line, "a dummyAtom can have no atoms and no fit.");
    free(atoms.at);
}

/* The `atoms` of an rmsd or a gyration. `parent` has the former's reference positions. */
static void read_shape(struct colvars *colvars, struct section *parent, struct section *section,
                       struct component *component)
{
    struct atom_group *group = component->groups;
    struct atom_list atoms = require_atoms(colvars, section);
    group->forces = true;
    option_switch(section, "enableForces", &group->forces);
    bool own_fit = read_fit(colvars, section, &atoms, group);
    bool is_rmsd = component->kind == COMPONENT_RMSD;
    size_t count = 0;
    struct vector *references = is_rmsd ? read_references(parent, &atoms, false, &count) : NULL;
    if (references) {
        component->reference_mean = remove_mean(references, count);
        for (size_t i = 0; i < count; i++)
            component->reference_spread += vector_dot(references[i], references[i]) / count;
    }
    group->set = add_even_set(colvars, &atoms, true, references);
    /* This fit minimises the value, so its own gradients vanish. */
    if (!own_fit) {
        group->fit = group->set;
        group->center = true;
        group->rotate = is_rmsd;
        group->target = component->reference_mean;
    }
    free(references);
    free(atoms.at);
}

static void read_groups(struct colvars *colvars, struct section *section,
                        struct component *component)
{
    const char *const *keywords = kinds[component->kind].groups;
    for (int i = 0; i < 4 && keywords[i]; i++) {
        bool required = i < kinds[component->kind].required;
        const struct entry *entry =
            (required ? section_require : section_find)(section, keywords[i]);
        if (!entry)
            continue;
        struct section group = section_open(section, entry);
        if (component->kind == COMPONENT_GYRATION || component->kind == COMPONENT_RMSD)
            read_shape(colvars, section, &group, component);
        else
            read_center(colvars, &group, &component->groups[i]);
        section_close(&group);
        component->group_count = i + 1;
    }
    if (component->kind == COMPONENT_RMSD) {
        section_ignore(section, REFERENCE_KEYWORDS);
        option_refuse(section, "atomPermutation", "An rmsd has one order of its atoms.");
    }
}

static void read_axis(struct section *section, struct component *component)
{
    struct vector axis = {0, 0, 1};
    const struct entry *entry = option_vector(section, "axis", &axis);
    if (vector_length(axis) > 0)
        component->axis = vector_scale(1 / vector_length(axis), axis);
    else
        problems_add(section->problems, entry->line, "the axis has no length.");
}

static void read_periodicity(struct section *section, struct component *component)
{
    struct periodicity *periodicity = &component->periodicity;
    periodicity->period = component->kind == COMPONENT_DIHEDRAL ? 360 : 0;
    bool possible = periodicity->period || component->kind == COMPONENT_DISTANCE_Z;
    const struct entry *period =
        option_number(section, "period", NOT_NEGATIVE, &periodicity->period);
    const struct entry *center =
        option_number(section, "wrapAround", ANY_SIGN, &periodicity->center);
    if (period && periodicity->period && !possible)
        problems_add(section->problems, period->line,
                     "only a distanceZ or a dihedral can have a period.");
    if (center && periodicity->center && !periodicity->period)
        problems_add(section->problems, center->line, "wrapAround needs a period.");
}

static void read_component(struct colvars *colvars, struct section *section,
                           enum component_kind kind)
{
    struct component component = {.kind = kind, .coefficient = 1};
    int64_t exponent = 1;
    bool plain = false;
    option_number(section, "componentCoeff", ANY_SIGN, &component.coefficient);
    option_whole(section, "componentExp", -LARGEST_EXPONENT, LARGEST_EXPONENT, &exponent);
    option_switch(section, "forceNoPBC", &plain);
    component.exponent = exponent;
    component.nearest_image = !plain;
    read_periodicity(section, &component);
    if (kind == COMPONENT_DISTANCE_Z || kind == COMPONENT_DISTANCE_XY)
        read_axis(section, &component);
    read_groups(colvars, section, &component);
    section_ignore(section, "name scalable debugGradients oneSiteTotalForce oneSiteSystemForce");
    *LIST_ADD(colvars->components) = component;
}

void read_components(struct colvars *colvars, struct section *colvar)
{
    int count = option_refuse(colvar, other_components,
                              "The components are distance, distanceZ, distanceXY, angle, "
                              "dihedral, gyration and rmsd.");
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
        for (const struct entry *entry = NULL;
             (entry = section_next(colvar, kinds[kind].keyword, entry)); count++) {
            struct section section = section_open(colvar, entry);
            read_component(colvars, &section, kind);
            section_close(&section);
        }
    if (count == 0)
        problems_add(colvar->problems, colvar->line, "the colvar has no component.");
}
