#include "md/config/keywords.h"

#include "md/config/values.h"

#include <string.h>

#define AT(field) offsetof(struct config, field)
#define FIXED(field) AT(settings.fixed.field)
#define RUN(field) AT(settings.run.field)
#define COLUMNS "X Y Z O B"

const struct keyword keywords[] = {
    {"structure", AT(structure), .kind = VALUE_PATH},
    {"coordinates", AT(coordinates), .kind = VALUE_PATH},
    {"binCoordinates", AT(binary_coordinates), .kind = VALUE_PATH},
    {"velocities", AT(velocities), .kind = VALUE_PATH},
    {"binVelocities", AT(binary_velocities), .kind = VALUE_PATH},
    {"extendedSystem", AT(extended_system), .kind = VALUE_PATH},
    {"parameters", AT(parameters), .kind = VALUE_PATHS},
    {"paraTypeCharmm", AT(charmm), VALUE_SWITCH, .initial = "off"},
    {"paraTypeXplor", AT(xplor), .kind = VALUE_SWITCH},
    {"temperature", AT(temperature), .kind = VALUE_NOT_NEGATIVE},
    {"COMmotion", FIXED(com_motion), VALUE_SWITCH, .initial = "no"},
    {"seed", FIXED(seed), .kind = VALUE_STEP},

    {"cellBasisVector1", AT(cell.basis[0]), .kind = VALUE_VECTOR},
    {"cellBasisVector2", AT(cell.basis[1]), .kind = VALUE_VECTOR},
    {"cellBasisVector3", AT(cell.basis[2]), .kind = VALUE_VECTOR},
    {"cellOrigin", AT(cell.origin), VALUE_VECTOR, .initial = "0 0 0"},
    {"strainRate", AT(cell.strain_rate), VALUE_VECTOR, .initial = "0 0 0"},

    {"exclude", FIXED(exclude), VALUE_CHOICE, .choices = "none 1-2 1-3 1-4 scaled1-4"},
    {"1-4scaling", FIXED(scale_14), VALUE_NOT_NEGATIVE, .initial = "1.0"},
    {"dielectric", FIXED(dielectric), VALUE_POSITIVE, .initial = "1.0"},
    {"cutoff", FIXED(cutoff), .kind = VALUE_POSITIVE},
    {"switching", FIXED(switching), VALUE_SWITCH, .initial = "on"},
    {"switchdist", FIXED(switch_distance), .kind = VALUE_POSITIVE},
    {"vdwForceSwitching", FIXED(force_switching), VALUE_SWITCH, .initial = "off"},
    {"pairlistdist", FIXED(pairlist_distance), .kind = VALUE_POSITIVE},
    {"pairlistsPerCycle", FIXED(pairlists_per_cycle), VALUE_INTEGER, "2", .least = 1},
    {"margin", FIXED(margin), VALUE_NOT_NEGATIVE, .initial = "0"},

    {"PME", FIXED(pme), VALUE_SWITCH, .initial = "off"},
    {"PMEGridSpacing", AT(pme_spacing), .kind = VALUE_POSITIVE},
    {"PMEGridSizeX", FIXED(pme_grid[0]), .kind = VALUE_INTEGER},
    {"PMEGridSizeY", FIXED(pme_grid[1]), .kind = VALUE_INTEGER},
    {"PMEGridSizeZ", FIXED(pme_grid[2]), .kind = VALUE_INTEGER},
    {"PMEInterpOrder", FIXED(pme_order), VALUE_INTEGER, "4", .least = 4},
    {"PMETolerance", FIXED(pme_tolerance), VALUE_POSITIVE, .initial = "1e-6"},
    {"PMEProcessors", FIXED(pme_ranks), VALUE_INTEGER, .initial = "0"},
    {"PMEPencils", FIXED(pme_pencils), VALUE_INTEGER, "-1", .least = -1},

    {"timestep", RUN(timestep), VALUE_POSITIVE, "1.0", .changeable = true},
    {"firsttimestep", AT(step), VALUE_STEP, "0", .changeable = true},
    {"numsteps", AT(last_step), VALUE_STEP, "0", .changeable = true},
    {"minimization", AT(minimization), VALUE_SWITCH, "off", .changeable = true},
    {"minLineGoal", RUN(line_goal), VALUE_POSITIVE, .changeable = true},
    {"minVerbose", RUN(minimize_verbose), VALUE_SWITCH, "off", .changeable = true},
    {"stepspercycle", FIXED(steps_per_cycle), VALUE_INTEGER, "20", .least = 1},
    {"nonbondedFreq", FIXED(nonbonded_period), VALUE_INTEGER, "1", .least = 1},
    {"fullElectFrequency", FIXED(full_elect_period), .kind = VALUE_INTEGER},
    {"longSplitting", AT(long_splitting), VALUE_CHOICE, "c1", .choices = "c1 c2"},
    {"rigidBonds", FIXED(rigid), VALUE_CHOICE, "none", .choices = "none water all"},
    {"rigidTolerance", FIXED(rigid_tolerance), VALUE_POSITIVE, .initial = "1e-8"},
    {"rigidIterations", FIXED(rigid_iterations), VALUE_INTEGER, "100", .least = 1},
    {"rigidDieOnError", FIXED(rigid_must_converge), VALUE_SWITCH, .initial = "on"},

    {"langevin", RUN(langevin), VALUE_SWITCH, "off", .changeable = true},
    {"langevinTemp", RUN(langevin_temperature), VALUE_NOT_NEGATIVE, .changeable = true},
    {"langevinDamping", RUN(langevin_damping), VALUE_NOT_NEGATIVE, .changeable = true},
    {"langevinHydrogen", RUN(langevin_hydrogen), VALUE_SWITCH, "on", .changeable = true},
    {"langevinBAOAB", RUN(langevin_baoab), VALUE_SWITCH, "off", .changeable = true},
    {"langevinFile", AT(damping_file), .kind = VALUE_PATH},
    {"langevinCol", AT(damping_column), VALUE_CHOICE, "O", .choices = COLUMNS},
    {"reassignFreq", RUN(reassign_period), VALUE_INTEGER, "0", .changeable = true},
    {"reassignTemp", RUN(reassign_temperature), VALUE_NOT_NEGATIVE, .changeable = true},
    {"reassignIncr", RUN(reassign_increment), VALUE_NUMBER, "0", .changeable = true},
    {"reassignHold", RUN(reassign_hold), VALUE_NOT_NEGATIVE, "0", .changeable = true},

    {"langevinPiston", RUN(piston), VALUE_SWITCH, "off", .changeable = true},
    {"langevinPistonTarget", RUN(piston_target), VALUE_NUMBER, "1.01325", .changeable = true},
    {"langevinPistonPeriod", RUN(piston_period), VALUE_POSITIVE, "200", .changeable = true},
    {"langevinPistonDecay", RUN(piston_decay), VALUE_POSITIVE, "100", .changeable = true},
    {"langevinPistonTemp", RUN(piston_temperature), VALUE_NOT_NEGATIVE, .changeable = true},
    {"surfaceTensionTarget", RUN(surface_tension_target), VALUE_NUMBER, "0", .changeable = true},
    {"useGroupPressure", RUN(group_pressure), VALUE_SWITCH, "no", .changeable = true},
    {"splitPatch", AT(split_patch), VALUE_CHOICE, "hydrogen", .choices = "hydrogen position"},
    {"useFlexibleCell", RUN(flexible_cell), VALUE_SWITCH, "no", .changeable = true},
    {"useConstantRatio", RUN(constant_ratio), VALUE_SWITCH, "no", .changeable = true},
    {"useConstantArea", RUN(constant_area), VALUE_SWITCH, "no", .changeable = true},

    {"fixedAtoms", RUN(fixed_atoms), VALUE_SWITCH, "off", .changeable = true},
    {"fixedAtomsFile", AT(fixed_file), .kind = VALUE_PATH},
    {"fixedAtomsCol", AT(fixed_column), VALUE_CHOICE, "O", .choices = COLUMNS},
    {"fixedAtomsForces", RUN(fixed_atoms_forces), VALUE_SWITCH, "off", .changeable = true},
    {"fixedAtomsForceOutput", RUN(fixed_force_output), VALUE_SWITCH, "off", .changeable = true},
    {"constraints", RUN(restraints), VALUE_SWITCH, "off", .changeable = true},
    {"consref", AT(anchor_file), .kind = VALUE_PATH},
    {"conskfile", AT(constant_file), .kind = VALUE_PATH},
    {"conskcol", AT(constant_column), VALUE_CHOICE, "O", .choices = COLUMNS},
    {"consexp", RUN(constraint_exponent), VALUE_INTEGER, "2", .least = 2},
    {"constraintScaling", RUN(constraint_scaling), VALUE_NOT_NEGATIVE, "1.0", .changeable = true},
    {"selectConstraints", AT(select_axes), VALUE_SWITCH, .initial = "off"},
    {"selectConstrX", AT(selected_axes[0]), VALUE_SWITCH, .initial = "off"},
    {"selectConstrY", AT(selected_axes[1]), VALUE_SWITCH, .initial = "off"},
    {"selectConstrZ", AT(selected_axes[2]), VALUE_SWITCH, .initial = "off"},

    {"outputName", AT(output.final), VALUE_PATH, .changeable = true},
    {"binaryOutput", AT(output.binary_final), VALUE_SWITCH, "yes", .changeable = true},
    {"restartName", AT(output.restart), VALUE_PATH, .changeable = true},
    {"restartFreq", RUN(restart_period), VALUE_INTEGER, "0", .changeable = true},
    {"restartSave", AT(output.keep_restarts), VALUE_SWITCH, "no", .changeable = true},
    {"binaryRestart", AT(output.binary_restart), VALUE_SWITCH, "yes", .changeable = true},
    {"DCDfile", AT(output.dcd), VALUE_PATH, .changeable = true},
    {"DCDfreq", RUN(dcd_period), VALUE_INTEGER, "0", .changeable = true},
    {"DCDunitCell", AT(output.dcd_cell), VALUE_SWITCH, .initial = "yes"},
    {"velDCDfile", AT(output.velocity_dcd), VALUE_PATH, .changeable = true},
    {"velDCDfreq", RUN(velocity_dcd_period), VALUE_INTEGER, "0", .changeable = true},
    {"XSTfile", AT(output.xst), VALUE_PATH, .changeable = true},
    {"XSTfreq", RUN(xst_period), VALUE_INTEGER, "0", .changeable = true},
    {"wrapAll", AT(output.wrap.all), VALUE_SWITCH, "off", .changeable = true},
    {"wrapWater", AT(output.wrap.water), VALUE_SWITCH, "off", .changeable = true},
    {"wrapNearest", AT(output.wrap.nearest), VALUE_SWITCH, "off", .changeable = true},
    {"outputEnergies", RUN(energy_period), VALUE_INTEGER, "1", .changeable = true},
    {"computeEnergies", RUN(sample_period), VALUE_INTEGER, .changeable = true},
    {"outputEnergiesPrecision", AT(output.energy_decimals), VALUE_INTEGER, .initial = "4"},
    {"mergeCrossterms", AT(output.merge_cmap), VALUE_SWITCH, .initial = "yes"},
    {"outputPressure", RUN(pressure_period), VALUE_INTEGER, "0", .changeable = true},
    {"outputTiming", RUN(timing_period), VALUE_INTEGER, "0", .changeable = true},
    {"outputPerformance", RUN(output_performance), VALUE_SWITCH, "on", .changeable = true},
    {"outputMomenta", RUN(momentum_period), VALUE_INTEGER, "0", .changeable = true},
    {"GPUResident", RUN(gpu_resident_log), VALUE_SWITCH, "off", .changeable = true},
};

const int keyword_count = sizeof keywords / sizeof *keywords;

int keyword_find(const char *name)
{
    static const char *const aliases[][2] = {
        {"oneFourScaling", "1-4scaling"},
        {"CUDASOAintegrate", "GPUResident"},
        {"fullElectFreq", "fullElectFrequency"},
        {"nonbondedFrequency", "nonbondedFreq"},
    };
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (strcasecmp(name, aliases[i][0]) == 0)
            name = aliases[i][1];
    for (int i = 0; i < keyword_count; i++)
        if (strcasecmp(name, keywords[i].name) == 0)
            return i;
    return -1;
}
