/* From the sections of an Amber topology to atoms, terms and parameters. Unlike a PSF it gives each
 * term the number of its parameters, and lists the exclusions. */
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/readers/prmtop.h"
#include "md/readers/structure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Charges are stored times this, the root of Amber's Coulomb constant. */
#define CHARGE_UNIT 18.2223

/* Places in the section POINTERS. */
enum { NATOM, NTYPES, NBONH, NBONA, NTHETH, NTHETA, NPHIH, NPHIA, NNB = 10, NRES };
enum { NUMBND = 15, NUMANG, NPTRA, POINTER_COUNT };

struct reader {
    struct prmtop file;
    struct topology *topology;
    struct force_field *field;
    int counts[POINTER_COUNT];
};

/* Returns NULL after an error, unless the section has `count` numbers. */
static const double *numbers(const struct reader *reader, const char *flag, size_t count)
{
    static const double none[1];
    struct prmtop_section section = prmtop_section(&reader->file, flag);
    if (section.count == count)
        return count ? section.values : none;
    fail("%s: section %s has %zu values, but should have %zu. The file may have been cut short.",
         reader->file.path, flag, section.count, count);
    return NULL;
}

static bool whole(const struct reader *reader, const char *flag, double value, int least, int most,
                  int32_t *number)
{
    bool good = value >= least && value <= most && value == floor(value);
    *number = good ? (int32_t)value : least;
    if (!good)
        fail("%s: section %s has %g where a whole number from %d to %d belongs.", reader->file.path,
             flag, value, least, most);
    return good;
}

/* Entries are numbered in the order in which they are added. */
static void *add_entry(struct table *table)
{
    return table_value(table, table_add(table, &(union key){.types = {table->count}}));
}

static bool read_counts(struct reader *reader)
{
    struct prmtop_section pointers = prmtop_section(&reader->file, "POINTERS");
    if (pointers.count < POINTER_COUNT)
        return fail("%s: this is not an Amber topology, which has a full section POINTERS.",
                    reader->file.path);
    for (int i = 0; i < POINTER_COUNT; i++) {
        int most = i == NATOM ? SYSTEM_MAX_ATOMS : i == NTYPES ? MAX_LJ_TYPES : INT32_MAX / 10;
        if (!whole(reader, "POINTERS", pointers.values[i], i <= NTYPES, most, &reader->counts[i]))
            return false;
    }
    return true;
}

/* Every pair of types is an NBFIX, and the types have the numbers from 1 on. */
static bool read_lennard_jones(const struct reader *reader)
{
    struct force_field *field = reader->field;
    int types = reader->counts[NTYPES], pairs = types * (types + 1) / 2;
    const double *places, *a, *b;
    if (!(places = numbers(reader, "NONBONDED_PARM_INDEX", (size_t)types * types)) ||
        !(a = numbers(reader, "LENNARD_JONES_ACOEF", pairs)) ||
        !(b = numbers(reader, "LENNARD_JONES_BCOEF", pairs)))
        return false;
    for (int i = 0; i < 2; i++) {
        struct prmtop_section hydrogen_bonds =
            prmtop_section(&reader->file, i ? "HBOND_ACOEF" : "HBOND_BCOEF");
        for (size_t n = 0; n < hydrogen_bonds.count; n++)
            if (hydrogen_bonds.values[n] != 0)
                return fail("%s: 10-12 terms for hydrogen bonds are not supported.",
                            reader->file.path);
    }
    for (int32_t s = 1; s <= types; s++) {
        char name[16];
        snprintf(name, sizeof name, "%d", s);
        force_field_entry(field, &field->lj, (char *[]){name}, 1);
        for (int32_t t = 1; t <= s; t++) {
            int32_t place;
            if (!whole(reader, "NONBONDED_PARM_INDEX", places[(t - 1) * types + s - 1], -pairs,
                       pairs, &place))
                return false;
            struct lj_pair pair = {place > 0 ? a[place - 1] : 0, place > 0 ? b[place - 1] : 0};
            union key key = force_field_key((int32_t[]){s, t}, 2);
            struct lj_fix *fix = table_value(&field->lj_fixes, table_add(&field->lj_fixes, &key));
            *fix = (struct lj_fix){pair, pair, s};
        }
    }
    return true;
}

static bool read_atoms(const struct reader *reader)
{
    struct topology *topology = reader->topology;
    int count = reader->counts[NATOM];
    const double *charges, *masses, *types;
    if (!(charges = numbers(reader, "CHARGE", count)) ||
        !(masses = numbers(reader, "MASS", count)) ||
        !(types = numbers(reader, "ATOM_TYPE_INDEX", count)))
        return false;
    topology->atom_count = count;
    topology->atoms = allocate(count, sizeof *topology->atoms);
    for (int i = 0; i < count; i++) {
        struct topology_atom *atom = &topology->atoms[i];
        *atom = (struct topology_atom){.charge = charges[i] / CHARGE_UNIT, .mass = masses[i]};
        if (!topology_check_mass(i, &atom->mass))
            return fail("%s: %s", reader->file.path, failure);
        if (!whole(reader, "ATOM_TYPE_INDEX", types[i], 1, reader->counts[NTYPES], &atom->type))
            return false;
    }
    return true;
}

static void unpack_name(const struct prmtop_section *names, size_t index, char name[4])
{
    double value = index < names->count ? names->values[index] : 0;
    uint32_t bytes = value > 0 && value <= UINT32_MAX ? (uint32_t)value : 0;
    for (int i = 0; i < 4; i++, bytes >>= 8)
        name[i] = (char)((bytes & 127) > ' ' ? bytes & 127 : ' ');
}

/* They serve only to write PDB files, so those that the file lacks are left blank. */
static void read_labels(const struct reader *reader)
{
    struct topology *topology = reader->topology;
    struct prmtop_section names = prmtop_section(&reader->file, "ATOM_NAME");
    struct prmtop_section residues = prmtop_section(&reader->file, "RESIDUE_LABEL");
    struct prmtop_section starts = prmtop_section(&reader->file, "RESIDUE_POINTER");
    topology->labels = allocate(topology->atom_count, sizeof *topology->labels);
    for (int atom = 0, residue = 0; atom < topology->atom_count; atom++) {
        if ((size_t)residue + 1 < starts.count && starts.values[residue + 1] <= atom + 1)
            residue++;
        unpack_name(&names, atom, topology->labels[atom].name);
        unpack_name(&residues, residue, topology->labels[atom].residue);
        topology->labels[atom].residue_number = residue + 1;
    }
}

static bool read_springs(const struct reader *reader)
{
    int bonds = reader->counts[NUMBND], angles = reader->counts[NUMANG];
    const double *bond_k, *lengths, *angle_k, *openings;
    if (!(bond_k = numbers(reader, "BOND_FORCE_CONSTANT", bonds)) ||
        !(lengths = numbers(reader, "BOND_EQUIL_VALUE", bonds)) ||
        !(angle_k = numbers(reader, "ANGLE_FORCE_CONSTANT", angles)) ||
        !(openings = numbers(reader, "ANGLE_EQUIL_VALUE", angles)))
        return false;
    for (int i = 0; i < bonds; i++)
        *(struct bond_type *)add_entry(&reader->field->bonds) =
            (struct bond_type){bond_k[i], lengths[i]};
    for (int i = 0; i < angles; i++)
        *(struct angle_type *)add_entry(&reader->field->angles) =
            (struct angle_type){.k = angle_k[i], .angle = openings[i]};
    return true;
}

/* A negative periodicity says that the next entry is a further term of the same torsion. */
static bool read_torsion_types(const struct reader *reader)
{
    int count = reader->counts[NPTRA];
    const double *k, *periodicities, *phases;
    if (!(k = numbers(reader, "DIHEDRAL_FORCE_CONSTANT", count)) ||
        !(periodicities = numbers(reader, "DIHEDRAL_PERIODICITY", count)) ||
        !(phases = numbers(reader, "DIHEDRAL_PHASE", count)))
        return false;
    for (int i = 0; i < count; i++) {
        struct torsion_type *torsion = add_entry(&reader->field->dihedrals);
        for (int n = i; n == i || periodicities[n - 1] < 0; n++) {
            int32_t multiplicity;
            if (n == count || torsion->count == TORSION_MAX_TERMS)
                return fail("%s: torsion type %d has no last term among its first %d.",
                            reader->file.path, i + 1, TORSION_MAX_TERMS);
            if (!whole(reader, "DIHEDRAL_PERIODICITY", rint(fabs(periodicities[n])), k[n] != 0, 12,
                       &multiplicity))
                return false;
            torsion->terms[torsion->count++] = (struct torsion_term){k[n], phases[n], multiplicity};
        }
    }
    return true;
}

/* Each is empty in an older file. */
static bool read_divisors(const struct reader *reader, const char *flag, double **divisors)
{
    int count = reader->counts[NPTRA];
    if (prmtop_section(&reader->file, flag).count == 0)
        return true;
    const double *values = numbers(reader, flag, count);
    if (values)
        *divisors = memcpy(allocate(count, sizeof(double)), values, count * sizeof(double));
    return values;
}

static bool check_chain(const struct reader *reader, const char *flag, int width,
                        const int32_t *atoms)
{
    for (int i = 1; i < width; i++)
        for (int earlier = 0; earlier < i; earlier++)
            if (atoms[earlier] == atoms[i])
                return fail("%s: a term of section %s has atom %d twice.", reader->file.path, flag,
                            atoms[i] + 1);
    return true;
}

static void make_room(struct tuples *list, size_t count)
{
    list->atoms = allocate(count, list->width * sizeof *list->atoms);
    list->entries = allocate(count, sizeof *list->entries);
}

/* An atom is given as three times its number. The ends of a torsion are a 1-4 pair unless its third
 * or fourth atom is negative. */
static bool read_term(const struct reader *reader, const char *flag, const double *values,
                      int entry_count, struct tuples *list)
{
    int32_t *atoms = list->atoms + (size_t)list->width * list->count, entry;
    for (int i = 0; i < list->width; i++)
        if (!whole(reader, flag, fabs(values[i]) / 3, 0, reader->counts[NATOM] - 1, &atoms[i]))
            return false;
    if (!check_chain(reader, flag, list->width, atoms) ||
        !whole(reader, flag, values[list->width], 1, entry_count, &entry))
        return false;
    list->entries[list->count++] = entry - 1;
    struct tuples *pairs = &reader->topology->pairs_14;
    if (list->width == 4 && values[2] >= 0 && values[3] >= 0) {
        pairs->atoms[2 * pairs->count] = atoms[0];
        pairs->atoms[2 * pairs->count + 1] = atoms[3];
        pairs->entries[pairs->count++] = entry - 1;
    }
    return true;
}

/* Those with hydrogen are counted at `pointer`, and the others after it. */
static bool read_terms(const struct reader *reader, const char *kind, int pointer,
                       const struct table *known, struct tuples *list)
{
    const int *counts = reader->counts + pointer;
    size_t length = list->width + 1;
    const double *values[2];
    char flags[2][32];
    for (int half = 0; half < 2; half++) {
        snprintf(flags[half], sizeof *flags, "%s_%s_HYDROGEN", kind, half ? "WITHOUT" : "INC");
        if (!(values[half] = numbers(reader, flags[half], counts[half] * length)))
            return false;
    }
    make_room(list, counts[0] + counts[1]);
    if (list->width == 4)
        make_room(&reader->topology->pairs_14, counts[0] + counts[1]);
    for (int half = 0; half < 2; half++)
        for (int t = 0; t < counts[half]; t++)
            if (!read_term(reader, flags[half], values[half] + t * length, known->count, list))
                return false;
    return true;
}

static bool read_cmap_grids(const struct reader *reader, int count)
{
    const double *sizes = numbers(reader, "CMAP_RESOLUTION", count);
    for (int i = 0; sizes && i < count; i++) {
        char flag[32];
        int32_t size;
        snprintf(flag, sizeof flag, "CMAP_PARAMETER_%02d", i + 1);
        if (!whole(reader, "CMAP_RESOLUTION", sizes[i], 4, 360, &size))
            return false;
        size_t points = (size_t)size * size;
        const double *values = numbers(reader, flag, points);
        if (!values)
            return false;
        *(struct cmap_grid *)add_entry(&reader->field->cmaps) = (struct cmap_grid){
            size, memcpy(allocate(points, sizeof(double)), values, points * sizeof(double))};
    }
    return sizes;
}

/* A term is five atoms, counted from 1, and its grid. */
static bool read_cmaps(const struct reader *reader)
{
    if (prmtop_section(&reader->file, "CMAP_COUNT").count == 0)
        return true;
    const double *counts = numbers(reader, "CMAP_COUNT", 2), *values;
    int32_t terms, grids;
    if (!counts || !whole(reader, "CMAP_COUNT", counts[0], 0, INT32_MAX / 10, &terms) ||
        !whole(reader, "CMAP_COUNT", counts[1], 0, INT32_MAX, &grids) ||
        !read_cmap_grids(reader, grids) ||
        !(values = numbers(reader, "CMAP_INDEX", (size_t)6 * terms)))
        return false;
    struct tuples *list = &reader->topology->cmaps;
    make_room(list, terms);
    for (; list->count < terms; list->count++, values += 6) {
        int32_t record[6], *atoms = list->atoms + 8 * list->count;
        for (int i = 0; i < 6; i++) {
            if (!whole(reader, "CMAP_INDEX", values[i], 1, i < 5 ? reader->counts[NATOM] : grids,
                       &record[i]))
                return false;
            record[i]--;
        }
        if (!check_chain(reader, "CMAP_INDEX", 5, record))
            return false;
        memcpy(atoms, record, 4 * sizeof *atoms);
        memcpy(atoms + 4, record + 1, 4 * sizeof *atoms);
        list->entries[list->count] = record[5];
    }
    return true;
}

/* An atom without partners has the one partner 0. The 1-4 pairs are added, as they must be among
 * the exclusions. */
static bool read_exclusions(const struct reader *reader)
{
    struct topology *topology = reader->topology;
    int atoms = topology->atom_count, left = reader->counts[NNB];
    const double *counts, *partners;
    if (!(counts = numbers(reader, "NUMBER_EXCLUDED_ATOMS", atoms)) ||
        !(partners = numbers(reader, "EXCLUDED_ATOMS_LIST", left)))
        return false;
    struct tuples *list = &topology->exclusions;
    list->count = topology->pairs_14.count;
    list->atoms = allocate((size_t)list->count + left, 2 * sizeof *list->atoms);
    memcpy(list->atoms, topology->pairs_14.atoms, (size_t)list->count * 2 * sizeof *list->atoms);
    for (int32_t atom = 0, count, partner; atom < atoms; atom++) {
        if (!whole(reader, "NUMBER_EXCLUDED_ATOMS", counts[atom], 0, left, &count))
            return false;
        for (left -= count; count > 0; count--) {
            if (!whole(reader, "EXCLUDED_ATOMS_LIST", *partners++, 0, atoms, &partner))
                return false;
            list->atoms[2 * list->count] = atom;
            list->atoms[2 * list->count + 1] = partner - 1;
            list->count += partner > 0;
        }
    }
    return true;
}

bool amber_read(struct topology *topology, struct force_field *field, const char *path)
{
    struct reader reader = {.topology = topology, .field = field};
    bool good = prmtop_read(&reader.file, path) && read_counts(&reader) && read_atoms(&reader) &&
                read_lennard_jones(&reader) && read_springs(&reader) &&
                read_torsion_types(&reader) &&
                read_divisors(&reader, "SCEE_SCALE_FACTOR", &field->scee) &&
                read_divisors(&reader, "SCNB_SCALE_FACTOR", &field->scnb) &&
                read_terms(&reader, "BONDS", NBONH, &field->bonds, &topology->bonds) &&
                read_terms(&reader, "ANGLES", NTHETH, &field->angles, &topology->angles) &&
                read_terms(&reader, "DIHEDRALS", NPHIH, &field->dihedrals, &topology->dihedrals) &&
                read_cmaps(&reader) && (!topology->lists_exclusions || read_exclusions(&reader));
    if (good)
        read_labels(&reader);
    prmtop_free(&reader.file);
    return good;
}
