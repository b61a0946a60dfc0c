/* The box starts as cubic ice at the density of the liquid. Every molecule then has its four
 * hydrogen bonds, so no minimisation is needed, and TIP3P's ice melts within picoseconds at room
 * temperature. The model is that of Jorgensen et al., J. Chem. Phys. 79, 926 (1983), with
 * CHARMM's force constants for runs that are not rigid. */
#include "md/setup/demo.h"

#include "md/base/memory.h"
#include "md/base/vector.h"

#include <stdio.h>
#include <string.h>

#define OH_LENGTH 0.9572
#define HOH_ANGLE (104.52 * DEGREE)
#define HYDROGEN_CHARGE 0.417
#define OXYGEN_MASS 15.9994
#define HYDROGEN_MASS 1.008

/* A unit cell has eight molecules, and this edge gives 0.98 g/cm^3. */
#define CELL_ATOMS 24
#define CELL_EDGE 6.25
/* Along each edge, so that the box is wider than twice a cutoff of 12 angstrom. */
#define FEWEST_CELLS 4

/* Oxygens lie on a diamond lattice, here in quarters of the edge. The first four have neighbours
 * along directions[], and the rest against them. Each bond has one hydrogen, and the cell has no
 * dipole. */
static const struct vector directions[4] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
static const struct {
    struct vector oxygen;
    int hydrogens[2];
} sites[8] = {
    {{0, 0, 0}, {0, 1}}, {{0, 2, 2}, {2, 3}}, {{2, 0, 2}, {0, 1}}, {{2, 2, 0}, {2, 3}},
    {{1, 1, 1}, {1, 2}}, {{1, 3, 3}, {0, 3}}, {{3, 1, 3}, {1, 2}}, {{3, 3, 1}, {0, 3}},
};

/* The box's edges in unit cells. They differ by one at most, the longer ones first. */
static int choose_cells(long atoms, int cells[3])
{
    cells[0] = cells[1] = cells[2] = FEWEST_CELLS;
    for (int axis = 0;; axis = (axis + 1) % 3) {
        long size = (long)CELL_ATOMS * cells[0] * cells[1] * cells[2];
        long larger = size + size / cells[axis];
        if (larger - atoms >= atoms - size || larger > SYSTEM_MAX_ATOMS)
            return size;
        cells[axis]++;
    }
}

void demo_configure(struct config *config, int atom_count)
{
    static const char *const settings[][2] = {
        {"exclude", "scaled1-4"},
        {"cutoff", "9"},
        {"switchdist", "7.5"},
        {"pairlistdist", "11"},
        {"PME", "on"},
        {"PMEGridSpacing", "1.0"},
        {"timestep", "2"},
        {"rigidBonds", "all"},
        {"temperature", "300"},
        {"langevin", "on"},
        {"langevinTemp", "300"},
        {"langevinDamping", "5"},
        {"seed", "1"},
        {"outputEnergies", "100"},
        {"numsteps", "500"},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        config_set(config, settings[i][0], settings[i][1], FROM_DEMO, "--demo");
    int cells[3];
    config->demo_atoms = choose_cells(atom_count, cells);
    for (int axis = 0; axis < 3; axis++) {
        double edge[3] = {0};
        edge[axis] = cells[axis] * CELL_EDGE;
        char name[32], value[96];
        snprintf(name, sizeof name, "cellBasisVector%d", axis + 1);
        snprintf(value, sizeof value, "%.2f %.2f %.2f", edge[0], edge[1], edge[2]);
        config_set(config, name, value, FROM_DEMO, "--demo");
    }
}

static void add_parameters(struct force_field *field)
{
    char *types[] = {"HT", "OT", "HT"};
    struct bond_type *bond = force_field_entry(field, &field->bonds, types, 2);
    *bond = (struct bond_type){450, OH_LENGTH};
    struct angle_type *angle = force_field_entry(field, &field->angles, types, 3);
    *angle = (struct angle_type){.k = 55, .angle = HOH_ANGLE};
    force_field_entry(field, &field->lj, types, 1);
    struct lj_atom *oxygen = force_field_entry(field, &field->lj, types + 1, 1);
    *oxygen = (struct lj_atom){0.1521, 1.7682, 0.1521, 1.7682};
}

void demo_build(int atom_count, struct force_field *field, struct topology *topology)
{
    add_parameters(field);
    struct topology_atom oxygen = {force_field_type(field, "OT"), -2 * HYDROGEN_CHARGE,
                                   OXYGEN_MASS};
    struct topology_atom hydrogen = {force_field_type(field, "HT"), HYDROGEN_CHARGE, HYDROGEN_MASS};
    int molecules = atom_count / 3;
    topology->atom_count = atom_count;
    topology->atoms = allocate(atom_count, sizeof *topology->atoms);
    topology->bonds =
        (struct tuples){2, 2 * molecules, .atoms = allocate(4 * molecules, sizeof(int32_t))};
    topology->angles =
        (struct tuples){3, molecules, .atoms = allocate(3 * molecules, sizeof(int32_t))};
    for (int molecule = 0; molecule < molecules; molecule++) {
        int32_t o = 3 * molecule;
        topology->atoms[o] = oxygen;
        topology->atoms[o + 1] = topology->atoms[o + 2] = hydrogen;
        memcpy(topology->bonds.atoms + 4 * molecule, (int32_t[]){o, o + 1, o, o + 2}, 4 * sizeof o);
        memcpy(topology->angles.atoms + 3 * molecule, (int32_t[]){o + 1, o, o + 2}, 3 * sizeof o);
    }
}

static struct vector place_in_cell(int atom)
{
    int site = atom / 3;
    struct vector oxygen = vector_scale(CELL_EDGE / 4, sites[site].oxygen);
    if (atom % 3 == 0)
        return oxygen;
    struct vector own = directions[sites[site].hydrogens[atom % 3 - 1]];
    struct vector other = directions[sites[site].hydrogens[2 - atom % 3]];
    struct vector along = vector_add(own, other), across = vector_subtract(own, other);
    double reach = site < 4 ? OH_LENGTH : -OH_LENGTH;
    oxygen = vector_add_scaled(oxygen, reach * cos(HOH_ANGLE / 2) / vector_length(along), along);
    return vector_add_scaled(oxygen, reach * sin(HOH_ANGLE / 2) / vector_length(across), across);
}

void demo_positions(int atom_count, int first, int count, double *values)
{
    int cells[3];
    choose_cells(atom_count, cells);
    struct vector places[CELL_ATOMS];
    for (int atom = 0; atom < CELL_ATOMS; atom++)
        places[atom] = place_in_cell(atom);

    for (int i = 0; i < count; i++) {
        int cell = (first + i) / CELL_ATOMS;
        for (int axis = 0; axis < 3; cell /= cells[axis++])
            /* The eighth keeps the oxygens off the faces of the box. */
            values[3 * i + axis] = (cell % cells[axis] - cells[axis] / 2.0 + 0.125) * CELL_EDGE +
                                   vector_at(places[(first + i) % CELL_ATOMS], axis);
    }
}

/* `pattern` has the atoms of one molecule's terms, from 0. */
static void write_terms(FILE *file, const char *heading, int molecules, const char *pattern,
                        int width, int per_line)
{
    int length = strlen(pattern);
    fprintf(file, "\n%10d !%s", molecules * length / width, heading);
    for (int i = 0; i < molecules * length; i++)
        fprintf(file, "%s%10d", i % per_line ? "" : "\n",
                i / length * 3 + pattern[i % length] - '0' + 1);
    fputs(length ? "\n" : "\n\n", file);
}

void demo_print_psf(int atom_count, FILE *file)
{
    fprintf(file, "PSF EXT XPLOR\n\n%10d !NTITLE\n REMARKS TIP3P water from wraith-md --demo\n", 1);
    fprintf(file, "\n%10d !NATOM\n", atom_count);
    for (int atom = 0; atom < atom_count; atom++) {
        bool oxygen = atom % 3 == 0;
        fprintf(file, "%10d %-8s %-8d %-8s %-8s %-6s %10.6f %13.4f %11d\n", atom + 1, "WAT",
                atom / 3 + 1, "TIP3", (const char *[]){"OH2", "H1", "H2"}[atom % 3],
                oxygen ? "OT" : "HT", oxygen ? -2 * HYDROGEN_CHARGE : HYDROGEN_CHARGE,
                oxygen ? OXYGEN_MASS : HYDROGEN_MASS, 0);
    }
    write_terms(file, "NBOND: bonds", atom_count / 3, "0102", 2, 8);
    write_terms(file, "NTHETA: angles", atom_count / 3, "102", 3, 9);
    write_terms(file, "NPHI: dihedrals", 0, "", 4, 8);
    write_terms(file, "NIMPHI: impropers", 0, "", 4, 8);
}
