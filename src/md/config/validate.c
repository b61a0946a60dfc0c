/* Keywords that depend on each other. */
#include "md/base/failure.h"
#include "md/base/say.h"
#include "md/config/configuration.h"
#include "md/io/input_file.h"
#include "md/readers/xsc.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* In angstrom. As in NAMD, a coarser grid needs an explicit PMEGridSpacing. */
#define COARSEST_GRID 1.5
#define MAX_GRID_SIZE 2048
#define MAX_PME_ORDER 8

/* In angstrom. The Ewald coefficient and the tables of forces divide by the cutoff. */
#define SHORTEST_CUTOFF 0.01

/* At this power, 1.5 angstrom from the anchor is already 4e17 times the force constant. */
#define MAX_RESTRAINT_EXPONENT 100

/* In steps. Energies and the virial cost more than forces alone, so they are not taken at each. */
#define USUAL_SAMPLE_PERIOD 20
#define FEWEST_SAMPLES 5 /* between two lines of the log */

static bool require(const struct config *config, const char *name)
{
    return config_has(config, name) || fail("the configuration must set `%s`.", name);
}

static bool needs(const struct config *config, const char *name, const char *other)
{
    return config_has(config, other) || config_fail(config, name, "`%s %s` needs `%s` as well.",
                                                    name, config_value(config, name), other);
}

static bool can_open(const struct given *file)
{
    if (!file->value)
        return true;
    int descriptor = input_file_open(file->value, false);
    if (descriptor < 0)
        return fail("%s: %s", file->place, failure);
    close(descriptor);
    return true;
}

static bool can_open_all(const struct path_list *files)
{
    for (int i = 0; i < files->count; i++)
        if (!can_open(&files->entries[i]))
            return false;
    return true;
}

/* Before any is read, so that the error comes at once and with the line that names the file. */
static bool find_inputs(const struct config *config)
{
    const struct run_settings *run = &config->settings.run;
    const struct {
        const char *name;
        bool needed;
    } inputs[] = {
        {"structure", true},
        {"coordinates", !config->binary_coordinates},
        {"parmfile", config->amber},
        {"ambercoor", config->amber && !config->binary_coordinates},
        {"binCoordinates", true},
        {"velocities", config->velocity_source == VELOCITIES_PDB},
        {"binVelocities", config->velocity_source == VELOCITIES_BINARY},
        {"extendedSystem", true},
        {"langevinFile", true},
        {"tCoupleFile", run->coupling},
        {"fixedAtomsFile", run->fixed_atoms},
        {"consref", run->restraints},
        {"conskfile", run->restraints},
    };
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        if (inputs[i].needed && !can_open(config_given(config, inputs[i].name)))
            return false;
    return can_open_all(&config->parameters) &&
           (!config->extra_bonds ||
            (needs(config, "extraBonds", "extraBondsFile") && can_open_all(&config->extra_files)));
}

static bool validate_amber(const struct config *config)
{
    if (config->demo_atoms || config->structure || config->parameters.count)
        return config_fail(config, "amber",
                           "with `amber on`, parmfile gives the structure and the parameters. "
                           "Remove %s.",
                           config->demo_atoms  ? "--demo"
                           : config->structure ? "`structure`"
                                               : "`parameters`");
    if (config->coordinates && config->amber_coordinates)
        return config_fail(config, "ambercoor",
                           "`coordinates` and `ambercoor` both give the positions. Remove one.");
    return needs(config, "amber", "parmfile") &&
           (config->coordinates || config->binary_coordinates ||
            needs(config, "amber", "ambercoor"));
}

static bool validate_files(struct config *config)
{
    if (config->demo_atoms && (config->structure || config->parameters.count))
        return config_fail(config, config->structure ? "structure" : "parameters",
                           "--demo has its own structure and parameters.");
    if (config->amber && !validate_amber(config))
        return false;
    if (!config->demo_atoms && !config->amber &&
        !(require(config, "structure") && require(config, "parameters") &&
          (config->binary_coordinates || require(config, "coordinates"))))
        return false;
    if (!config->demo_atoms && !require(config, "outputName"))
        return false;
    if (config->charmm && config->xplor)
        return config_fail(config, "paraTypeXplor",
                           "paraTypeXplor and paraTypeCharmm are both on. Turn one off.");
    config->charmm |= config_has(config, "paraTypeXplor") && !config->xplor;
    config->output.pdb_template = config->coordinates;
    return true;
}

/* Leaves the one source of velocities that has the highest authority. */
static bool validate_velocities(struct config *config)
{
    static const char *const names[] = {"temperature", "velocities", "binVelocities"};
    int best = 0, rival = -1;
    for (int i = 1; i < 3; i++) {
        enum authority authority = config_given(config, names[i])->authority;
        enum authority highest = config_given(config, names[best])->authority;
        if (authority >= highest && authority != FROM_NOWHERE) {
            rival = authority == highest ? best : -1;
            best = i;
        }
    }
    if (rival >= 0)
        return config_fail(config, names[best],
                           "`%s` and `%s` both give the initial velocities. "
                           "Remove one of them.",
                           names[rival], names[best]);
    config->velocity_source = (enum velocity_source)best;
    return config_has(config, names[best]) || config->minimization ||
           fail("the configuration must set `temperature`, `velocities` or `binVelocities`.");
}

static bool validate_cell(struct config *config)
{
    if (config->extended_system)
        return xsc_read(config->extended_system, &config->cell);
    return cell_settings_check(&config->cell) ||
           config_fail(config, "cellBasisVector1", "%s", failure);
}

static bool validate_cutoff(struct config *config)
{
    struct fixed_settings *fixed = &config->settings.fixed;
    if (!require(config, "exclude") || !require(config, "cutoff"))
        return false;
    if (fixed->cutoff < SHORTEST_CUTOFF)
        return config_fail(config, "cutoff", "cutoff %g must be at least %g.", fixed->cutoff,
                           SHORTEST_CUTOFF);
    if (fixed->switching && !config_has(config, "switchdist"))
        return config_fail(config, "switching", "set `switchdist`, or `switching off`.");
    if (fixed->switching && fixed->switch_distance > fixed->cutoff)
        return config_fail(config, "switchdist", "switchdist %g must not exceed cutoff %g.",
                           fixed->switch_distance, fixed->cutoff);
    fixed->shifted_coulomb = fixed->switching && !fixed->pme;
    if (!fixed->switching || fixed->switch_distance == fixed->cutoff) {
        fixed->switching = fixed->force_switching = false;
        fixed->switch_distance = fixed->cutoff;
    }
    enum authority listed = config_given(config, "pairlistdist")->authority;
    if (fixed->pairlist_distance < fixed->cutoff &&
        listed >= config_given(config, "cutoff")->authority)
        return config_fail(config, "pairlistdist", "pairlistdist %g must be at least cutoff %g.",
                           fixed->pairlist_distance, fixed->cutoff);
    fixed->pairlist_distance = fmax(fixed->pairlist_distance, fixed->cutoff);
    return true;
}

static bool validate_models(const struct config *config)
{
    const struct fixed_settings *fixed = &config->settings.fixed;
    if (fixed->water_model == WATER_SWM4)
        return config_fail(config, "waterModel",
                           "`waterModel swm4` asks for the Drude force field, which wraith-md "
                           "does not support.");
    if (fixed->water_model == WATER_TIP4 && fixed->rigid == RIGID_NONE)
        return config_fail(config, "waterModel",
                           "TIP4P water is rigid. Set `rigidBonds water` or `rigidBonds all`.");
    if (fixed->lj_correction && fixed->lj_correction_alt)
        return config_fail(config, "LJcorrectionAlt",
                           "LJcorrection and LJcorrectionAlt are both on. Turn one off.");
    const char *correction = fixed->lj_correction ? "LJcorrection" : "LJcorrectionAlt";
    return !(fixed->lj_correction || fixed->lj_correction_alt) || config->cell.periodic ||
           config_fail(config, correction, "%s needs a periodic cell.", correction);
}

/* The keywords of a wall are `name`, a letter or "exp", and the wall's number. */
static bool validate_boundary(const struct config *config, const char *name,
                              const struct boundary_settings *boundary, const char *letters)
{
    char other[32];
    snprintf(other, sizeof other, "%sCenter", name);
    if (!boundary->on || !needs(config, name, other))
        return !boundary->on;
    for (int wall = 0; wall < (boundary->walls[1].radius > 0 ? 2 : 1); wall++) {
        for (const char *letter = letters; *letter; letter++) {
            snprintf(other, sizeof other, "%s%c%d", name, *letter, wall + 1);
            if (!needs(config, name, other))
                return false;
        }
        snprintf(other, sizeof other, "%sexp%d", name, wall + 1);
        if (boundary->walls[wall].exponent > MAX_RESTRAINT_EXPONENT)
            return config_fail(config, other, "%s must be at most %d.", other,
                               MAX_RESTRAINT_EXPONENT);
    }
    return true;
}

static bool validate_cycle(struct config *config)
{
    struct fixed_settings *fixed = &config->settings.fixed;
    if (fixed->full_elect_period == 0 || !fixed->pme)
        fixed->full_elect_period = fixed->nonbonded_period;
    if (fixed->full_elect_period % fixed->nonbonded_period != 0)
        return config_fail(config, "fullElectFrequency",
                           "fullElectFrequency %d must be a multiple of nonbondedFreq %d.",
                           fixed->full_elect_period, fixed->nonbonded_period);
    if (config->long_splitting == SPLITTING_C2 &&
        fixed->full_elect_period > fixed->nonbonded_period)
        return config_fail(config, "longSplitting",
                           "wraith-md does not support `longSplitting c2` with a "
                           "fullElectFrequency above nonbondedFreq. Remove one of them.");
    const char *slowest =
        fixed->full_elect_period > fixed->nonbonded_period ? "fullElectFrequency" : "nonbondedFreq";
    return fixed->steps_per_cycle % fixed->full_elect_period == 0 ||
           config_fail(config, slowest, "stepspercycle %d must be a multiple of %s %d.",
                       fixed->steps_per_cycle, slowest, fixed->full_elect_period);
}

static int divide_out(int *number, int factor)
{
    int power = 0;
    for (; *number % factor == 0; *number /= factor)
        power++;
    return power;
}

/* The least size from `size` on that NAMD would take, since the grid shows in the energy. Beside
 * twos and threes it may have two fives, a seven and an eleven, but fewer of these than twos. */
static int fast_transform_size(int size)
{
    for (;; size++) {
        int rest = size, twos = divide_out(&rest, 2), fives = divide_out(&rest, 5);
        int sevens = divide_out(&rest, 7), elevens = divide_out(&rest, 11);
        divide_out(&rest, 3);
        if (rest == 1 && fives <= 2 && sevens <= 1 && elevens <= 1 &&
            fives + sevens + elevens < twos)
            return size;
    }
}

static bool validate_grid(struct config *config, int axis)
{
    const char *name = (const char *[]){"PMEGridSizeX", "PMEGridSizeY", "PMEGridSizeZ"}[axis];
    const double *edge = config->cell.basis[axis];
    double length = sqrt(edge[0] * edge[0] + edge[1] * edge[1] + edge[2] * edge[2]);
    int *size = &config->settings.fixed.pme_grid[axis], order = config->settings.fixed.pme_order;
    if (*size == 0) {
        if (config->pme_spacing == 0)
            return config_fail(config, "PME", "`PME on` needs `PMEGridSpacing` or `%s`.", name);
        double points = fmax(ceil(length / config->pme_spacing), order);
        if (points > MAX_GRID_SIZE)
            return config_fail(config, "PMEGridSpacing",
                               "PMEGridSpacing %g gives %g points along an edge of %g A. The limit "
                               "is %d.",
                               config->pme_spacing, points, length, MAX_GRID_SIZE);
        *size = fast_transform_size((int)points);
    }
    if (*size < order || *size > MAX_GRID_SIZE)
        return config_fail(config, name, "%s %d must be from PMEInterpOrder %d to %d.", name, *size,
                           order, MAX_GRID_SIZE);
    double coarsest = fmax(config->pme_spacing, COARSEST_GRID);
    return length / *size <= coarsest * (1 + 1e-9) ||
           config_fail(config, name,
                       "%s %d spaces the points %.2f A apart, which is more than %g. Raise it, or "
                       "allow this with PMEGridSpacing.",
                       name, *size, length / *size, coarsest);
}

/* Solves erfc(beta cutoff) / cutoff = tolerance, whose left side falls with beta. */
static double ewald_beta(double cutoff, double tolerance)
{
    double low = 0, high = 30 / cutoff;
    for (int i = 0; i < 64; i++) {
        double middle = (low + high) / 2;
        *(erfc(middle * cutoff) / cutoff > tolerance ? &low : &high) = middle;
    }
    return low;
}

static bool validate_pme(struct config *config)
{
    struct fixed_settings *fixed = &config->settings.fixed;
    if (!fixed->pme)
        return true;
    if (!config->cell.periodic)
        return config_fail(config, "PME",
                           "PME needs a periodic cell. Set the three cellBasisVector keywords or "
                           "extendedSystem.");
    if (fixed->pme_order > MAX_PME_ORDER)
        return config_fail(config, "PMEInterpOrder", "PMEInterpOrder %d must be from 4 to %d.",
                           fixed->pme_order, MAX_PME_ORDER);
    if (fixed->pme_tolerance * fixed->cutoff > 0.5)
        return config_fail(config, "PMETolerance",
                           "PMETolerance %g is too large. The usual value "
                           "is 1e-6.",
                           fixed->pme_tolerance);
    fixed->ewald_beta = ewald_beta(fixed->cutoff, fixed->pme_tolerance);
    return validate_grid(config, 0) && validate_grid(config, 1) && validate_grid(config, 2);
}

static bool validate_columns(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    if (run->fixed_atoms && !config->coordinates && !needs(config, "fixedAtoms", "fixedAtomsFile"))
        return false;
    if (run->coupling && !config->coordinates && !needs(config, "tCouple", "tCoupleFile"))
        return false;
    if (run->restraints && !config->coordinates &&
        !(needs(config, "constraints", "consref") && needs(config, "constraints", "conskfile")))
        return false;
    if (run->constraint_exponent % 2 != 0 || run->constraint_exponent > MAX_RESTRAINT_EXPONENT)
        return config_fail(config, "consexp", "consexp %d must be even, and at most %d.",
                           run->constraint_exponent, MAX_RESTRAINT_EXPONENT);
    for (int axis = 0; axis < 3; axis++)
        run->constraint_axes[axis] = !config->select_axes || config->selected_axes[axis];
    const bool *axes = config->selected_axes;
    if (run->restraints && config->select_axes && !(axes[0] || axes[1] || axes[2]))
        return config_fail(config, "selectConstraints",
                           "selectConstraints is on, so turn on selectConstrX, selectConstrY or "
                           "selectConstrZ.");
    if (config->damping_file || !config_has(config, "langevinCol"))
        return true;
    if (!config->coordinates)
        return needs(config, "langevinCol", "langevinFile");
    config->damping_file = copy_string(config->coordinates);
    return true;
}

bool config_validate(struct config *config)
{
    if (!config_has(config, "seed"))
        config->settings.fixed.seed = (uint32_t)(time(NULL) * 65537 + getpid());
    const struct fixed_settings *fixed = &config->settings.fixed;
    return validate_files(config) && validate_velocities(config) && find_inputs(config) &&
           validate_cell(config) && validate_cutoff(config) && validate_pme(config) &&
           validate_models(config) &&
           validate_boundary(config, "sphericalBC", &fixed->sphere, "rk") &&
           validate_boundary(config, "cylindricalBC", &fixed->cylinder, "rlk") &&
           validate_cycle(config) && validate_columns(config) && config_validate_run(config);
}

static bool validate_thermostats(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    if (run->langevin && config->damping_file && config_has(config, "langevinDamping"))
        return config_fail(config, "langevinDamping",
                           "`%s` and `langevinDamping` both give the damping. Remove one.",
                           config_has(config, "langevinFile") ? "langevinFile" : "langevinCol");
    if (run->langevin && !(needs(config, "langevin", "langevinTemp") &&
                           (config->damping_file || needs(config, "langevin", "langevinDamping"))))
        return false;
    if (run->reassign_period == 0 || config_has(config, "reassignTemp"))
        return true;
    run->reassign_temperature = config->temperature;
    return config_has(config, "temperature") || needs(config, "reassignFreq", "reassignTemp");
}

/* It is there to undo PME's drift. NAMD applies it at PME's steps, and so never without them. */
static void choose_zero_momentum(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    run->zero_momentum = config->zero_momentum && config->settings.fixed.pme && !run->fixed_atoms;
    if (config->zero_momentum && !run->zero_momentum && !config->started)
        say_warning("zeroMomentum has no effect %s.",
                    run->fixed_atoms ? "while fixedAtoms is on" : "without PME, as in NAMD");
}

/* The pairs that are refused are those that NAMD refuses. */
static bool validate_rescaling(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    const char *rival = run->langevin          ? "langevin"
                        : run->coupling        ? "tCouple"
                        : run->rescale_period  ? "rescaleFreq"
                        : run->reassign_period ? "reassignFreq"
                                               : NULL;
    if (run->stochastic && rival)
        return config_fail(config, "stochRescale",
                           "`stochRescale` and `%s` are both thermostats. Turn one off.", rival);
    if (run->coupling && run->rescale_period)
        return config_fail(config, "tCouple",
                           "`tCouple` and `rescaleFreq` are both thermostats. Turn one off.");
    if (!config_has(config, "stochRescaleFreq"))
        run->stochastic_period = config->settings.fixed.steps_per_cycle;
    if (!config_has(config, "rescaleTemp"))
        run->rescale_temperature = config->temperature;
    return (!run->stochastic || (needs(config, "stochRescale", "stochRescaleTemp") &&
                                 needs(config, "stochRescale", "stochRescalePeriod"))) &&
           (!run->coupling || needs(config, "tCouple", "tCoupleTemp")) &&
           (!run->rescale_period || config_has(config, "temperature") ||
            needs(config, "rescaleFreq", "rescaleTemp"));
}

static bool validate_held_axes(const struct config *config)
{
    const struct run_settings *run = &config->settings.run;
    const bool *held = run->held_axes;
    if (!run->hold_axes || !(held[0] || held[1] || held[2]))
        return true;
    if (!run->flexible_cell)
        return config_fail(config, "fixCellDims", "fixCellDims needs `useFlexibleCell yes`.");
    if (run->constant_ratio && (held[0] || held[1]))
        return config_fail(config, "fixCellDims",
                           "fixCellDims cannot hold x or y with useConstantRatio. Turn one off.");
    return !(held[2] && (run->constant_area || (held[0] && held[1]))) ||
           config_fail(config, "fixCellDims",
                       "fixCellDims leaves the piston no axis to move. Free one, or turn "
                       "langevinPiston off.");
}

static bool validate_piston(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    /* NAMD keeps hydrogens with their parents only where the pairs within a group are excluded. */
    struct fixed_settings *fixed = &config->settings.fixed;
    bool rigid = fixed->rigid != RIGID_NONE;
    fixed->hydrogen_groups =
        rigid || (config->split_patch == SPLIT_BY_HYDROGEN && fixed->exclude >= EXCLUDE_1_3);
    run->group_pressure = rigid || (run->group_pressure && fixed->hydrogen_groups);
    if (!run->piston)
        return true;
    if (!config->cell.periodic)
        return config_fail(config, "langevinPiston", "langevinPiston needs a periodic cell.");
    if (!config_has(config, "langevinPistonTemp")) {
        run->piston_temperature = run->langevin_temperature;
        if (!run->langevin)
            return needs(config, "langevinPiston", "langevinPistonTemp");
    }
    if (run->piston_temperature == 0)
        return config_fail(config, "langevinPiston",
                           "the piston has no mass at 0 K. Set langevinPistonTemp above 0.");
    if (run->constant_ratio && run->constant_area)
        return config_fail(config, "useConstantArea",
                           "useConstantArea and useConstantRatio are both on. Turn one off.");
    if (run->constant_area && run->surface_tension_target != 0)
        return config_fail(config, "surfaceTensionTarget",
                           "surfaceTensionTarget cannot act with useConstantArea. Remove one.");
    if (!run->flexible_cell && (run->constant_area || run->surface_tension_target != 0)) {
        const char *name = run->constant_area ? "useConstantArea" : "surfaceTensionTarget";
        return config_fail(config, name, "%s needs `useFlexibleCell yes`.", name);
    }
    return validate_held_axes(config);
}

static bool validate_output(struct config *config)
{
    const struct run_settings *run = &config->settings.run;
    const struct output_names *names = &config->output;
    const struct {
        const char *keyword, *path;
        int period;
    } files[] = {
        {"DCDfreq", names->dcd, run->dcd_period},
        {"velDCDfreq", names->velocity_dcd, run->velocity_dcd_period},
        {"XSTfreq", names->xst, run->xst_period},
        {"restartFreq", names->restart, run->restart_period},
    };
    for (int i = 0; i < 4; i++)
        if (files[i].period && !files[i].path && !needs(config, files[i].keyword, "outputName"))
            return false;
    if (names->energy_decimals > 12)
        return config_fail(config, "outputEnergiesPrecision",
                           "outputEnergiesPrecision must be at most 12.");
    return config->amber ||
           ((names->binary_final || needs(config, "binaryOutput", "coordinates")) &&
            (names->binary_restart || needs(config, "binaryRestart", "coordinates")));
}

/* A sample needs all forces, so it falls on a step that has them anyway. */
static void choose_sample_period(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    int slowest = config->settings.fixed.full_elect_period;
    int period =
        (int)fmax(1, fmin(USUAL_SAMPLE_PERIOD, (double)run->energy_period / FEWEST_SAMPLES));
    if (!config_has(config, "computeEnergies"))
        run->sample_period = run->energy_period ? ((period - 1) / slowest + 1) * slowest : 0;
}

bool config_validate_run(struct config *config)
{
    choose_sample_period(config);
    choose_zero_momentum(config);
    return validate_thermostats(config) && validate_rescaling(config) && validate_piston(config) &&
           validate_output(config);
}
