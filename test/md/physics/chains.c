#include "chains.h"

#include "check.h"
#include "md/base/units.h"

#define CHAIN_LENGTH 50
#define TYPES 7
#define MAP_SIZE 96

enum kind { BOND, ANGLE, DIHEDRAL, IMPROPER, CMAP, PAIR, RIGID_BOND, RIGID_ANGLE, KINDS };

/* Smooth enough that its interpolation on a fine grid is the function itself. */
static double map_energy(int type, double phi, double psi)
{
    return cos(phi - 1 - type) + 0.5 * sin(psi) + 0.7 * sin(phi + 0.3) * cos(2 * psi + type);
}

static void invent_parameters(struct system *system)
{
    static struct bond_type bonds[TYPES];
    static struct angle_type angles[TYPES];
    static struct torsion_type torsions[TYPES];
    static struct lj_pair lj[TYPES * TYPES];
    static struct cmap_type maps[2] = {{MAP_SIZE, 0}, {MAP_SIZE, MAP_SIZE * MAP_SIZE}};
    static double values[2 * MAP_SIZE * MAP_SIZE];
    for (int type = 0; type < TYPES; type++) {
        bonds[type] = (struct bond_type){uniform(200, 500), uniform(1.4, 1.6)};
        angles[type] = (struct angle_type){uniform(30, 80), type ? uniform(1.7, 2.2) : M_PI,
                                           type % 2 ? uniform(5, 30) : 0, 2.4};
        torsions[type].count = 1 + type % 3;
        for (int i = 0; i < torsions[type].count; i++)
            torsions[type].terms[i] =
                (struct torsion_term){uniform(-1, 3), uniform(-M_PI, M_PI), (type + 3 * i) % 9 - 1};
        for (int other = 0; other <= type; other++)
            lj[type * TYPES + other] = lj[other * TYPES + type] =
                (struct lj_pair){uniform(1e3, 1e4), uniform(50, 300)};
    }
    for (int i = 0; i < 2 * MAP_SIZE * MAP_SIZE; i++) {
        int type = i / MAP_SIZE / MAP_SIZE, row = i / MAP_SIZE % MAP_SIZE, column = i % MAP_SIZE;
        values[i] = map_energy(type, M_PI * (2.0 * row / MAP_SIZE - 1),
                               M_PI * (2.0 * column / MAP_SIZE - 1));
    }
    *system = (struct system){.atom_count = CHAIN_ATOMS,
                              .lj_type_count = TYPES,
                              .lj_14 = lj,
                              .bond_type_count = TYPES,
                              .angle_type_count = TYPES,
                              .torsion_type_count = TYPES,
                              .cmap_type_count = 2,
                              .cmap_value_count = 2 * MAP_SIZE * MAP_SIZE,
                              .bond_types = bonds,
                              .angle_types = angles,
                              .torsion_types = torsions,
                              .cmap_types = maps,
                              .cmap_values = values};
}

static struct term_list list_terms(enum kind kind)
{
    static const struct {
        int width, every, types, offsets[8];
    } shapes[KINDS] = {{2, 1, TYPES, {0, 1}},
                       {3, 1, TYPES, {0, 1, 2}},
                       {4, 1, TYPES, {0, 1, 2, 3}},
                       {4, 3, TYPES, {0, 2, 1, 3}},
                       {8, 7, 2, {0, 1, 2, 3, 1, 2, 3, 4}},
                       {2, 1, 1, {0, 3}},
                       {2, 11, TYPES, {0, 1}},
                       {3, 13, TYPES, {0, 1, 2}}};
    static int32_t records[KINDS][CHAIN_ATOMS * 9], first[KINDS][CHAIN_ATOMS + 1];
    struct term_list list = {shapes[kind].width, 0, records[kind], first[kind]};
    int32_t *next = list.records;
    for (int atom = 0; atom < CHAIN_ATOMS; atom++) {
        int reach = shapes[kind].offsets[list.width - 1];
        if (atom % shapes[kind].every == 0 && atom % CHAIN_LENGTH + reach < CHAIN_LENGTH) {
            for (int i = 0; i < list.width; i++)
                *next++ = atom + shapes[kind].offsets[i];
            *next++ = (int)uniform(0, shapes[kind].types);
            list.count++;
        }
        list.first[atom + 1] = list.count;
    }
    return list;
}

void chains_build(const struct cell *cell, struct system *system, struct vector positions[])
{
    static double charges[CHAIN_ATOMS];
    static uint16_t types[CHAIN_ATOMS];
    invent_parameters(system);
    system->charge = charges;
    system->lj_type = types;
    struct term_list *lists[KINDS] = {
        &system->bonds, &system->angles,   &system->dihedrals,   &system->impropers,
        &system->cmaps, &system->pairs_14, &system->rigid_bonds, &system->rigid_angles};
    for (int kind = 0; kind < KINDS; kind++)
        *lists[kind] = list_terms(kind);

    struct vector heading = scatter(1);
    for (int atom = 0; atom < CHAIN_ATOMS; atom++) {
        charges[atom] = uniform(-1, 1);
        types[atom] = (uint16_t)uniform(0, TYPES);
        struct vector aside = vector_cross(heading, scatter(1));
        double bend = uniform(0.5, 1.3);
        heading = vector_add_scaled(vector_scale(cos(bend), heading),
                                    sin(bend) / vector_length(aside), aside);
        positions[atom] = atom % CHAIN_LENGTH == 0
                              ? vector_add(cell->origin, scatter(uniform(0, 40)))
                              : vector_add_scaled(positions[atom - 1], uniform(1.4, 1.6), heading);
    }
}

static double distance(struct vector a, struct vector b)
{
    return vector_length(vector_subtract(a, b));
}

/* By IUPAC's convention. */
static double dihedral(const struct vector r[4])
{
    struct vector first = vector_subtract(r[1], r[0]), axis = vector_subtract(r[2], r[1]);
    struct vector normal = vector_cross(axis, vector_subtract(r[3], r[2]));
    return atan2(vector_length(axis) * vector_dot(first, normal),
                 vector_dot(vector_cross(first, axis), normal));
}

static double torsion_energy(const struct torsion_type *type, double phi)
{
    double energy = 0;
    for (const struct torsion_term *t = type->terms; t < type->terms + type->count; t++)
        energy += t->k * (t->multiplicity ? 1 + cos(t->multiplicity * phi - t->phase)
                                          : pow(remainder(phi - t->phase, 2 * M_PI), 2));
    return energy;
}

static double lennard_jones(const struct fixed_settings *settings, struct lj_pair lj, double r)
{
    double c = settings->cutoff, s = settings->switch_distance;
    if (r >= c)
        return 0;
    if (settings->force_switching && r <= s)
        return lj.a * (pow(r, -12) - pow(c * s, -6)) - lj.b * (pow(r, -6) - pow(c * s, -3));
    if (settings->force_switching)
        return lj.a * pow(c, 6) / (pow(c, 6) - pow(s, 6)) * pow(pow(r, -6) - pow(c, -6), 2) -
               lj.b * pow(c, 3) / (pow(c, 3) - pow(s, 3)) * pow(pow(r, -3) - pow(c, -3), 2);
    double plain = lj.a * pow(r, -12) - lj.b * pow(r, -6);
    return r <= s ? plain
                  : plain * pow(c * c - r * r, 2) * (c * c + 2 * r * r - 3 * s * s) /
                        pow(c * c - s * s, 3);
}

/* Adds the term's energy to its kind's sum, and returns it. */
static double term_energy(const struct system *system, const struct fixed_settings *settings,
                          enum kind kind, const int32_t record[], const struct vector r[],
                          struct bonded_sums *sums)
{
    double energy, length = distance(r[0], r[1]);
    if (kind == BOND || kind == RIGID_BOND) {
        struct bond_type type = system->bond_types[record[2]];
        sums->bond += energy = type.k * pow(length - type.length, 2);
    } else if (kind == ANGLE || kind == RIGID_ANGLE) {
        struct angle_type type = system->angle_types[record[3]];
        double theta = acos(vector_dot(vector_subtract(r[0], r[1]), vector_subtract(r[2], r[1])) /
                            (length * distance(r[2], r[1])));
        sums->angle += energy = type.k * pow(theta - type.angle, 2) +
                                type.urey_k * pow(distance(r[0], r[2]) - type.urey_length, 2);
    } else if (kind == CMAP) {
        sums->cmap += energy = map_energy(record[8], dihedral(r), dihedral(r + 4));
    } else if (kind == PAIR) {
        int pair = system->lj_type[record[0]] * TYPES + system->lj_type[record[1]];
        double coulomb = COULOMB * settings->scale_14 / settings->dielectric *
                         system->charge[record[0]] * system->charge[record[1]] / length;
        if (length >= settings->cutoff)
            coulomb = 0;
        if (settings->shifted_coulomb)
            coulomb *= pow(1 - pow(length / settings->cutoff, 2), 2);
        sums->van_der_waals += energy = lennard_jones(settings, system->lj_14[pair], length);
        sums->electrostatic += coulomb;
        energy += coulomb;
    } else {
        energy = torsion_energy(&system->torsion_types[record[4]], dihedral(r));
        *(kind == DIHEDRAL ? &sums->dihedral : &sums->improper) += energy;
    }
    return energy;
}

void chains_evaluate(const struct system *system, const struct fixed_settings *settings,
                     const struct vector positions[], struct vector forces[],
                     struct bonded_sums *sums)
{
    const struct term_list *lists[KINDS] = {
        &system->bonds, &system->angles,   &system->dihedrals,   &system->impropers,
        &system->cmaps, &system->pairs_14, &system->rigid_bonds, &system->rigid_angles};
    const double step = 1e-7;
    for (int kind = 0; kind < KINDS; kind++)
        for (int term = 0, width = lists[kind]->width; term < lists[kind]->count; term++) {
            const int32_t *record = lists[kind]->records + term * (width + 1);
            struct vector r[8] = {0};
            for (int i = 0; i < width; i++)
                r[i] = vector_subtract(positions[record[i]], positions[record[0]]);
            term_energy(system, settings, kind, record, r, sums);
            for (int move = 0; move < 6 * width; move++) {
                int i = move / 6, axis = move / 2 % 3;
                struct vector home = r[i], way = {axis == 0, axis == 1, axis == 2};
                struct bonded_sums ignored = {0};
                double shift = move % 2 ? step : -step;
                r[i] = vector_add_scaled(home, shift, way);
                double force =
                    -term_energy(system, settings, kind, record, r, &ignored) / (2 * shift);
                r[i] = home;
                forces[record[i]] = vector_add_scaled(forces[record[i]], force, way);
                tensor_add_outer(&sums->virial, force, home, way);
            }
        }
}
