#include "md/output/log.h"

#include "md/base/say.h"
#include "md/base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Prints either the titles or the values. */
static void print_columns(const struct output_names *names, const struct energies *e,
                          const struct means *means, bool titles)
{
    double potential = energies_potential(e), total = potential + e->kinetic;
    double pressure = mean_diagonal(e->pressure), group_pressure = mean_diagonal(e->group_pressure);
    const struct {
        const char *title;
        double value;
        bool starts_block, hidden;
    } columns[] = {
        {"BOND", .value = e->bond},
        {"ANGLE", .value = e->angle},
        {"DIHED", .value = e->dihedral + (names->merge_cmap ? e->cmap : 0)},
        {"CROSS", e->cmap, .hidden = names->merge_cmap},
        {"IMPRP", .value = e->improper},
        {"ELECT", e->electrostatic, .starts_block = true},
        {"VDW", .value = e->van_der_waals},
        {"BOUNDARY", .value = e->boundary},
        {"MISC", .value = e->misc},
        {"KINETIC", .value = e->kinetic},
        {"TOTAL", total, .starts_block = true},
        {"TEMP", .value = e->temperature},
        {"POTENTIAL", .value = potential},
        {means->moving ? "TOTALAVG" : "TOTAL3", .value = means->total},
        {"TEMPAVG", .value = means->temperature},
        {"PRESSURE", pressure, true, .hidden = e->volume == 0},
        {"GPRESSURE", group_pressure, .hidden = e->volume == 0},
        {"VOLUME", e->volume, .hidden = e->volume == 0},
        {"PRESSAVG", means->pressure, .hidden = e->volume == 0},
        {"GPRESSAVG", means->group_pressure, .hidden = e->volume == 0},
    };
    int decimals = names->energy_decimals, width = 10 + decimals;
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        if (columns[i].hidden)
            continue;
        fputs(columns[i].starts_block ? "      " : " ", stdout);
        if (titles)
            printf("%*s", width, columns[i].title);
        else
            printf("%*.*f", width, decimals, columns[i].value);
    }
    fputs("\n\n", stdout);
    fflush(stdout);
}

void log_titles(const struct output_names *names, const struct energies *energies,
                const struct means *means)
{
    fputs("ETITLE:      TS", stdout);
    print_columns(names, energies, means, true);
}

void log_energies(const struct output_names *names, const struct energies *energies,
                  const struct means *means)
{
    printf("ENERGY: %7" PRId64, energies->step);
    print_columns(names, energies, means, false);
}

void log_momenta(const struct energies *energies)
{
    const double *p = energies->momentum, *l = energies->angular_momentum;
    say_line("MOMENTUM", "%" PRId64 " P: %g %g %g L: %g %g %g", energies->step, p[0], p[1], p[2],
             l[0], l[1], l[2]);
}

static void print_tensor(const char *label, int64_t step, const double tensor[3][3], double factor)
{
    printf("%s: %" PRId64, label, step);
    for (int i = 0; i < 9; i++)
        printf(" %g", factor * tensor[i / 3][i % 3]);
    putchar('\n');
    fflush(stdout);
}

void log_pressure(const struct energies *energies, const struct pressure_sums *sums)
{
    print_tensor("PRESSURE", energies->step, energies->pressure, 1);
    print_tensor("GPRESSURE", energies->step, energies->group_pressure, 1);
    if (!sums)
        return;
    print_tensor("PRESSAVG", energies->step, sums->atoms, 1 / (double)sums->count);
    print_tensor("GPRESSAVG", energies->step, sums->groups, 1 / (double)sums->count);
}

void log_steering(int64_t step, bool titles, struct vector centre, struct vector force)
{
    if (titles)
        puts("SMDTITLE: TS   CURRENT_POSITION         FORCE");
    force = vector_scale(FORCE_UNIT, force);
    printf("SMD  %" PRId64 " %g %g %g %g %g %g\n", step, centre.x, centre.y, centre.z, force.x,
           force.y, force.z);
    fflush(stdout);
}

static void describe_system(const struct system *system)
{
    const struct {
        int count;
        const char *what;
    } counts[] = {
        {system->atom_count, "ATOMS"},
        {system->bonds.count + system->rigid_bonds.count, "BONDS"},
        {system->angles.count + system->rigid_angles.count, "ANGLES"},
        {system->dihedrals.count, "DIHEDRALS"},
        {system->impropers.count, "IMPROPERS"},
        {system->cmaps.count, "CROSSTERMS"},
        {system->excluded.first[system->atom_count] / 2 - system->pairs_14.count, "EXCLUDED PAIRS"},
        {system->pairs_14.count, "1-4 PAIRS"},
        {system->water_count, "WATERS"},
        {system->group_count - system->lone_pair_count, "HYDROGEN GROUPS"},
        {system->lone_pair_count, "LONE PAIRS"},
        {system->extra_count, "EXTRA BONDED TERMS"},
        {system->rigid_count, "RIGID BONDS"},
        {system->fixed_count, "FIXED ATOMS"},
        {system->restraint_count, "CONSTRAINTS"},
        {system->steered_count, "SMD ATOMS"},
    };
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        if (counts[i].count)
            say_info("%d %s", counts[i].count, counts[i].what);
    say_info("TOTAL MASS = %.9g amu", system->total_mass);
    say_info("TOTAL CHARGE = %g e", round(system->total_charge * 1e5) / 1e5 + 0.0);
}

void log_describe(const struct system *system, const struct settings *settings,
                  const struct cell_settings *cell)
{
    const struct fixed_settings *fixed = &settings->fixed;
    describe_system(system);
    for (int i = 0; cell->periodic && i < 3; i++)
        say_info("PERIODIC CELL BASIS %d  %g %g %g", i + 1, cell->basis[i][0], cell->basis[i][1],
                 cell->basis[i][2]);
    say_info("TIMESTEP               %g", settings->run.timestep);
    say_info("CUTOFF                 %g", fixed->cutoff);
    if (fixed->switching)
        say_info("%-22s %g", fixed->force_switching ? "FORCE SWITCHING ON" : "SWITCHING ON",
                 fixed->switch_distance);
    if (fixed->pme) {
        say_info("PME GRID DIMENSIONS    %d %d %d", fixed->pme_grid[0], fixed->pme_grid[1],
                 fixed->pme_grid[2]);
        say_info("PME EWALD COEFFICIENT  %g", fixed->ewald_beta);
    }
    say_info("RANDOM NUMBER SEED     %" PRIu64, fixed->seed);
}
