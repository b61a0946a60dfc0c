/* Keywords that depend on each other. */
#include "md/config/validate.h"
#include "md/base/failure.h"
#include "md/base/say.h"
#include "md/config/keywords.h"
#include "md/readers/xsc.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* In angstrom. As in NAMD, a coarser grid needs an explicit PMEGridSpacing. */
#define COARSEST_GRID 1.5
#define MAX_GRID_SIZE 2048
#define MAX_PME_ORDER 8

/* In angstrom. The Ewald coefficient and the tables of forces divide by the cutoff. */
#define SHORTEST_CUTOFF 0.01

/* In steps. Energies and the virial cost more than forces alone, so they are not taken at each. */
#define USUAL_SAMPLE_PERIOD 20
#define FEWEST_SAMPLES 5 /* between two lines of the log */

/* NAMD's defaults for firstLdbStep and outputTiming. */
#define CYCLES_PER_BENCHMARK 5
#define ENERGY_LINES_PER_TIMING 10

bool validate_needs(struct config *config, const char *name, const char *others)
{
    char *copy = copy_string(others), *rest = copy;
    bool good = true;
    for (const char *other; (other = strsep(&rest, " "));)
        good &= config_note(config, config_has(config, other) ||
                                        config_fail(config, name, "`%s %s` needs `%s` as well.",
                                                    name, config_value(config, name), other));
    free(copy);
    return good;
}

static bool require(struct config *config, const char *name)
{
    return config_note(config,
                       config_has(config, name) || fail("the configuration must set `%s`.", name));
}

static bool validate_amber(struct config *config)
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
    return validate_needs(config, "amber", "parmfile") &&
           (config->coordinates || config->binary_coordinates ||
            validate_needs(config, "amber", "ambercoor"));
}

static bool validate_files(struct config *config)
{
    if (config->demo_atoms && (config->structure || config->parameters.count))
        return config_fail(config, config->structure ? "structure" : "parameters",
                           "--demo has its own structure and parameters.");
    if (config->amber && !validate_amber(config))
        return false;
    if (!config->demo_atoms && !config->amber) {
        bool named = require(config, "structure");
        named &= require(config, "parameters");
        named &= config->binary_coordinates || require(config, "coordinates");
        if (!named)
            return false;
    }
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
    if (!require(config, "cutoff"))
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

static void validate_columns(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    if (run->fixed_atoms && !config->coordinates)
        validate_needs(config, "fixedAtoms", "fixedAtomsFile");
    if (run->coupling && !config->coordinates)
        validate_needs(config, "tCouple", "tCoupleFile");
    if (config->damping_file || !config_has(config, "langevinCol"))
        return;
    if (config->coordinates)
        config->damping_file = copy_string(config->coordinates);
    else if (run->langevin)
        validate_needs(config, "langevinCol", "langevinFile");
}

bool config_validate(struct config *config)
{
    struct fixed_settings *fixed = &config->settings.fixed;
    if (!config_has(config, "seed"))
        fixed->seed = (uint32_t)(time(NULL) * 65537 + getpid());
    if (!config_has(config, "firstLdbStep"))
        fixed->benchmark_period =
            (int)fmin(INT_MAX, (double)CYCLES_PER_BENCHMARK * fixed->steps_per_cycle);
    config->loadable = config_note(config, validate_files(config));
    if (!config->demo_atoms)
        require(config, "outputName");
    config_note(config, validate_velocities(config));
    validate_inputs(config);
    require(config, "exclude");
    bool has_cell = config_note(config, validate_cell(config));
    bool has_cutoff = config_note(config, validate_cutoff(config));
    config->measurable = has_cell && has_cutoff && config_note(config, validate_pme(config));
    if (!has_cell) /* nothing is known of it, so nothing is said against it */
        config->cell = (struct cell_settings){.periodic = true};
    config_note(config, validate_models(config));
    config_note(config, validate_cycle(config));
    validate_columns(config);
    validate_forces(config);
    return config_validate_run(config);
}

static bool validate_thermostats(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    if (run->langevin && config->damping_file && config_has(config, "langevinDamping"))
        return config_fail(config, "langevinDamping",
                           "`%s` and `langevinDamping` both give the damping. Remove one.",
                           config_has(config, "langevinFile") ? "langevinFile" : "langevinCol");
    if (run->langevin &&
        !validate_needs(config, "langevin",
                        config->damping_file ? "langevinTemp" : "langevinTemp langevinDamping"))
        return false;
    if (run->reassign_period == 0 || config_has(config, "reassignTemp"))
        return true;
    run->reassign_temperature = config->temperature;
    return config_has(config, "temperature") ||
           validate_needs(config, "reassignFreq", "reassignTemp");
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
    return (!run->stochastic ||
            validate_needs(config, "stochRescale", "stochRescaleTemp stochRescalePeriod")) &&
           (!run->coupling || validate_needs(config, "tCouple", "tCoupleTemp")) &&
           (!run->rescale_period || config_has(config, "temperature") ||
            validate_needs(config, "rescaleFreq", "rescaleTemp"));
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
            return validate_needs(config, "langevinPiston", "langevinPistonTemp");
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
        if (files[i].period && !files[i].path &&
            !validate_needs(config, files[i].keyword, "outputName"))
            return false;
    if (names->energy_decimals > 12)
        return config_fail(config, "outputEnergiesPrecision",
                           "outputEnergiesPrecision must be at most 12.");
    return config->amber ||
           ((names->binary_final || validate_needs(config, "binaryOutput", "coordinates")) &&
            (names->binary_restart || validate_needs(config, "binaryRestart", "coordinates")));
}

/* For lines that come every `period` steps. A sample needs all forces, so it falls on a step that
 * has them anyway. */
static int sample_period_for(const struct config *config, int period)
{
    int slowest = config->settings.fixed.full_elect_period;
    int wanted = (int)fmax(1, fmin(USUAL_SAMPLE_PERIOD, (double)period / FEWEST_SAMPLES));
    return period ? ((wanted - 1) / slowest + 1) * slowest : 0;
}

static void choose_sample_periods(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    bool given = config_has(config, "computeEnergies");
    if (!given)
        run->sample_period = sample_period_for(config, run->energy_period);
    run->pressure_sample_period =
        given || !config->cell.periodic ? 0 : sample_period_for(config, run->pressure_period);
}

bool config_validate_run(struct config *config)
{
    struct run_settings *run = &config->settings.run;
    if (!config_has(config, "outputTiming"))
        run->timing_period =
            (int)fmin(INT_MAX, fmax(config->settings.fixed.benchmark_period,
                                    (double)ENERGY_LINES_PER_TIMING * run->energy_period));
    choose_sample_periods(config);
    choose_zero_momentum(config);
    for (int i = 0; i < config->objection_count; i++)
        if (config_is_on(config, keyword_parent(config->objections[i].keyword)))
            config_note(config, fail("%s", config->objections[i].message));
    config_note(config, validate_thermostats(config));
    config_note(config, validate_rescaling(config));
    config_note(config, validate_piston(config));
    config_note(config, validate_output(config));
    validate_forces_for_run(config);
    return config_is_sound(config);
}
