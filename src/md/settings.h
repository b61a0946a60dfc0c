/* The settings of a run: checked, with defaults filled in, and the same on every rank.
 *
 * Units are those of the configuration: angstrom, fs, K, bar, and 1/ps for damping. The comments
 * give the keyword where the name does not. */
#ifndef MD_SETTINGS_H
#define MD_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum exclude_rule { EXCLUDE_NONE, EXCLUDE_1_2, EXCLUDE_1_3, EXCLUDE_1_4, EXCLUDE_SCALED_1_4 };
enum rigid_rule { RIGID_NONE, RIGID_WATER, RIGID_ALL };

enum water_sites { WATER_TIP3, WATER_TIP4, WATER_SWM4 };

enum exchange_backend {
    EXCHANGE_AUTO,   /* Wraith's extensions where they work, and MPI otherwise */
    EXCHANGE_MPI,    /* standard MPI-3 RMA, with or without Wraith under it */
    EXCHANGE_WRAITH, /* the extensions of wraith.h */
};
enum gpu_choice { GPU_CHOICE_AUTO, GPU_CHOICE_CUDA, GPU_CHOICE_OPENCL, GPU_CHOICE_OFF };

/* The cell. Either all three vectors are given or the system is not periodic and all are 0. */
struct cell_settings {
    bool periodic;
    double basis[3][3]; /* basis[0] is cellBasisVector1 */
    double origin[3];   /* the centre of the cell */
    /* The piston's state, in 1/fs, as in an .xsc file: xx, yy, zz, then the off-diagonal three. */
    double strain_rate[6];
};

/* E = k (d - radius)^exponent for an atom at a distance d beyond the radius from a sphere's centre
 * or a cylinder's axis. A cylinder's ends do the same at half_length along its axis. */
struct boundary_settings {
    bool on;
    double centre[3];
    int axis; /* of a cylinder */
    struct boundary_wall {
        double radius, half_length; /* the radius is 0 for a wall that is not there */
        double k;
        int exponent;
    } walls[2];
};

/* SMD. With d the way that the steered atoms' centre of mass has come, n the direction and t the
 * step, E = k (speed t - d.n)^2 / 2 + transverse_k (d^2 - (d.n)^2) / 2. */
struct steering_settings {
    bool on;
    double k, transverse_k;
    double speed;        /* per step */
    double direction[3]; /* a unit vector */
    int output_period;
};

/* How the anchors of `constraints` have moved since step 0. At most one of the two is on. */
struct anchor_motion {
    bool moving, rotating;
    double velocity[3];       /* per step */
    double axis[3], pivot[3]; /* the axis is a unit vector */
    double degrees;           /* per step */
};

/* Set before the first run and constant after it. */
struct fixed_settings {
    /* Short-range forces. */
    double cutoff;
    bool switching;
    double switch_distance;   /* less than cutoff; equal to it without switching */
    bool force_switching;     /* vdwForceSwitching; false without switching */
    double pairlist_distance; /* at least cutoff; checked, but not used */
    double margin;            /* extra patch width */
    enum exclude_rule exclude;
    double scale_14;
    double dielectric;    /* divides every Coulomb term */
    bool geometric_sigma; /* vdwGeometricSigma */
    bool lj_correction, lj_correction_alt;
    enum water_sites water_model;

    struct boundary_settings sphere, cylinder;
    struct steering_settings steering;
    struct anchor_motion anchors;
    bool field, field_normalized; /* eFieldOn, eFieldNormalized */
    bool tcl_forces;

    /* Without PME, Coulomb's law ends at the cutoff. With `switching on` it is shifted, which
     * multiplies it by (1 - r^2 / cutoff^2)^2. */
    bool shifted_coulomb;
    bool pme;
    int pme_grid[3]; /* worked out from PMEGridSpacing where not given */
    int pme_order;   /* 4 to 8 */
    double pme_tolerance;
    double ewald_beta; /* solves erfc(beta cutoff) / cutoff = pme_tolerance; 0 without PME */
    int pme_ranks;     /* PMEProcessors; 0 lets the engine choose */
    int pme_pencils;   /* PMEPencils: n for n by n pencils, 0 for slabs, -1 to let it choose */

    /* nonbonded_period divides full_elect_period, which divides steps_per_cycle. */
    int steps_per_cycle;
    int nonbonded_period;    /* nonbondedFreq */
    int full_elect_period;   /* fullElectFrequency */
    int pairlists_per_cycle; /* checked, but not used */

    enum rigid_rule rigid;
    double rigid_tolerance;
    int rigid_iterations;
    bool rigid_must_converge; /* rigidDieOnError */

    /* Whether the pressure of groups is that of hydrogen groups, and not of single atoms. */
    bool hydrogen_groups;

    bool com_motion; /* COMmotion: if false, new velocities lose their net momentum */
    uint64_t seed;

    int benchmark_period; /* firstLdbStep: the steps of each "Benchmark time" line */
    bool ns_per_day;      /* in those lines, and not days/ns */

    /* From the command line. */
    enum exchange_backend exchange;
    enum gpu_choice gpu;
    int threads;      /* per rank; 0 lets the engine choose */
    bool cap_threads; /* at the cores that a rank may use */
    char kernel[16];  /* a variant of the short-range kernel by name, or "auto" */
    bool balance;     /* move work between ranks by measured time */
};

/* A script may change these between runs. */
struct run_settings {
    double timestep;

    bool langevin;
    double langevin_temperature;
    double langevin_damping; /* unless system.damping gives each atom its own */
    bool langevin_hydrogen;  /* if false, hydrogens feel neither friction nor noise */
    bool langevin_baoab;     /* the thermostat acts halfway through the drift */

    /* At each step s that reassign_period divides, new velocities are drawn at
     * reassign_temperature + (s / reassign_period) reassign_increment, which stops at reassign_hold
     * if that is not 0. */
    int reassign_period; /* reassignFreq; 0 for never */
    double reassign_temperature, reassign_increment, reassign_hold;

    /* These act on the velocities at the multiples of their periods. The first two have the period
     * steps_per_cycle. */
    bool zero_momentum;
    bool coupling; /* tCouple */
    double coupling_temperature;
    int rescale_period; /* rescaleFreq; 0 for never */
    double rescale_temperature;
    bool stochastic;                                /* stochRescale */
    int stochastic_period;                          /* stochRescaleFreq */
    double stochastic_temperature, stochastic_time; /* stochRescalePeriod, in ps */

    bool piston; /* langevinPiston */
    double piston_target, piston_period, piston_decay, piston_temperature;
    double surface_tension_target; /* in dyn/cm; only with flexible_cell */
    bool group_pressure;           /* useGroupPressure; always true with rigid bonds */
    bool flexible_cell, constant_ratio, constant_area;
    bool hold_axes, held_axes[3]; /* fixCellDims, and fixCellDimX and so on */

    bool fixed_atoms;        /* whether ATOM_FIXED applies */
    bool fixed_atoms_forces; /* whether terms count whose atoms are all fixed */
    bool fixed_force_output; /* fixedAtomsForceOutput: if false, files give fixed atoms no force */

    bool restraints; /* `constraints`: whether system.restraints apply */
    double constraint_scaling;
    int constraint_exponent; /* consexp: positive and even */
    bool constraint_axes[3]; /* all true unless selectConstraints */

    double constant_force_scaling;
    /* The field at a time t is field cos(2 pi field_frequency t - field_phase). */
    double field[3];                     /* in kcal/mol/angstrom/e */
    double field_frequency, field_phase; /* in THz and degrees */
    char tcl_bc_arguments[256];

    double line_goal;      /* minLineGoal; 0 if it is not given */
    bool minimize_verbose; /* minVerbose */

    bool continues; /* `run norepeat`: the first step is neither logged nor reassigned again */

    /* In steps; 0 for never. output_wants() applies them. */
    int energy_period, pressure_period, momentum_period,
        timing_period;          /* outputEnergies and so on */
    int sample_period;          /* computeEnergies: between the samples of the log's averages */
    int pressure_sample_period; /* between any further samples that the PRESSAVG lines need */
    int dcd_period, velocity_dcd_period, xst_period, restart_period;
    bool output_performance;
    bool gpu_resident_log; /* GPUResident, which changes the log and nothing else */
};

struct settings {
    struct fixed_settings fixed;
    struct run_settings run;
};

#endif
