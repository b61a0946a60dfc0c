#include "driver.h"

#include "md/base/failure.h"
#include "md/base/say.h"
#include "md/config/script.h"
#include "md/nonbonded/nonbonded.h"
#include "md/output/file.h"
#include "md/output/log.h"
#include "md/output/writer.h"
#include "md/readers/xsc.h"
#include "md/setup/demo.h"
#include "md/setup/load.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct driver {
    struct job *job;
    const struct options *options;
    struct config *config;
    /* Fixed atoms and restraints are read at the start or never. */
    bool has_fixed_atoms, has_restraints;
    bool has_run;
    bool after_dynamics;   /* so there is a run that `run norepeat` can go on from */
    struct path last_name; /* outputName at the last run that took steps; empty without one */
    bool counts_steps;     /* the script has had a `run` or `minimize`, so numsteps means nothing */
};

/* Initial positions, and perhaps velocities, that have been checked. */
struct initial_state {
    struct cell_settings cell;
    struct source *positions, *velocities;
};

static bool give(const struct driver *driver, struct command command)
{
    command.settings = driver->config->settings;
    command.step = driver->config->step;
    command.names = &driver->config->output;
    return driver->options->task == TASK_CHECK || job_command(driver->job, &command);
}

static bool open_configured(const struct driver *driver, struct initial_state *state)
{
    const struct config *config = driver->config;
    int count = driver->job->system.atom_count;
    *state = (struct initial_state){config->cell, load_positions(config, count), NULL};
    if (!state->positions || config->velocity_source == VELOCITIES_DRAWN)
        return state->positions;
    return (state->velocities = load_velocities(config, count));
}

static bool open_saved(const struct driver *driver, const char *name, struct initial_state *state)
{
    const struct config *config = driver->config;
    int count = driver->job->system.atom_count;
    bool binary = config->output.binary_final;
    struct path cell = path_make("%s.xsc", name);
    *state = (struct initial_state){0};
    return xsc_read(cell.text, &state->cell) &&
           (state->cell.periodic == config->cell.periodic ||
            fail("%s: a system cannot gain or lose its periodic cell.", cell.text)) &&
           (engine_check_cell(&config->settings.fixed, &state->cell) ||
            fail("%s: %s", cell.text, failure)) &&
           (state->positions =
                load_position_file(path_make("%s.coor", name).text, binary, count)) &&
           (state->velocities = load_velocity_file(path_make("%s.vel", name).text, binary, count));
}

/* `kind` is COMMAND_START or COMMAND_LOAD_POSITIONS. Without a name, the configuration's files are
 * used. */
static bool place_atoms(const struct driver *driver, enum command_kind kind, const char *name)
{
    struct initial_state state;
    bool good = (name ? open_saved(driver, name, &state) : open_configured(driver, &state)) &&
                give(driver, (struct command){kind, .cell = state.cell, .source = state.positions});
    if (good && state.velocities)
        good = give(driver, (struct command){COMMAND_LOAD_VELOCITIES, .source = state.velocities});
    else if (good)
        good = give(driver, (struct command){COMMAND_DRAW_VELOCITIES,
                                             .number = driver->config->temperature});
    source_close(state.positions);
    source_close(state.velocities);
    return good;
}

static bool write_demo_structure(const struct config *config)
{
    struct path path = path_make("%s.psf", config->output.final);
    FILE *file = file_create(path.text);
    if (!file)
        return false;
    demo_print_psf(config->demo_atoms, file);
    return file_close(file, path.text);
}

static bool start(struct driver *driver)
{
    struct config *config = driver->config;
    const struct run_settings *run = &config->settings.run;
    struct system *system = &driver->job->system;
    if (!config_validate(config) || !engine_check_cell(&config->settings.fixed, &config->cell) ||
        !nonbonded_check(&config->settings.fixed, failure, sizeof failure) ||
        !output_check_names(&config->output, run) || !load_system(config, system))
        return false;
    config->started = true;
    driver->has_fixed_atoms = run->fixed_atoms;
    driver->has_restraints = run->restraints;

    log_describe(system, &config->settings, &config->cell);
    if (run->fixed_atoms && system->fixed_count == 0)
        say_warning("fixedAtoms is on, but column %s marks no atom.",
                    config_value(config, "fixedAtomsCol"));
    if (run->restraints && system->restraint_count == 0)
        say_warning("constraints is on, but column %s marks no atom.",
                    config_value(config, "conskcol"));
    if (config->demo_atoms && config->output.final && driver->options->task == TASK_RUN &&
        !write_demo_structure(config))
        return false;
    return place_atoms(driver, COMMAND_START, NULL);
}

static bool check_changes(const struct driver *driver)
{
    struct config *config = driver->config;
    const struct run_settings *run = &config->settings.run;
    const char *late = run->fixed_atoms && !driver->has_fixed_atoms ? "fixedAtoms"
                       : run->restraints && !driver->has_restraints ? "constraints"
                                                                    : NULL;
    if (late)
        return config_fail(config, late,
                           "%s can be turned on here only if it was on for the first run.", late);
    return config_validate_run(config) && output_check_names(&config->output, run);
}

static bool advance(struct driver *driver, const struct action *action)
{
    bool minimizing = action->kind == ACTION_MINIMIZE;
    say_info("%s for %" PRId64 " steps from step %" PRId64, minimizing ? "Minimizing" : "Running",
             action->steps, driver->config->step);
    driver->has_run |= action->steps > 0;
    if (action->steps > 0 && driver->config->output.final)
        driver->last_name = path_make("%s", driver->config->output.final);
    bool *continues = &driver->config->settings.run.continues;
    *continues = action->no_repeat && driver->after_dynamics && !minimizing;
    bool good = give(driver, (struct command){minimizing ? COMMAND_MINIMIZE : COMMAND_RUN,
                                              .count = action->steps});
    *continues = false;
    driver->after_dynamics = !minimizing;
    driver->config->step += good ? action->steps : 0;
    return good;
}

/* For --check, so that a wrong folder is not first noticed after a long run. */
static bool could_write(const struct action *action)
{
    const char *ending = action->kind == ACTION_WRITE_STATE    ? "coor"
                         : action->kind == ACTION_WRITE_FORCES ? "force"
                                                               : NULL;
    return !ending || file_check_place(path_make("%s.%s", action->name, ending).text);
}

static bool act(struct driver *driver, const struct action *action)
{
    if (!(driver->config->started ? check_changes(driver) : start(driver)))
        return false;
    if (driver->options->task != TASK_RUN)
        return could_write(action);

    switch (action->kind) {
    case ACTION_START:
        break;
    case ACTION_RUN:
    case ACTION_MINIMIZE:
        return advance(driver, action);
    case ACTION_DRAW_VELOCITIES:
        return give(driver, (struct command){COMMAND_DRAW_VELOCITIES, .number = action->number});
    case ACTION_SCALE_VELOCITIES:
        return give(driver, (struct command){COMMAND_SCALE_VELOCITIES, .number = action->number});
    case ACTION_RELOAD:
        return place_atoms(driver, COMMAND_LOAD_POSITIONS, action->name);
    case ACTION_WRITE_STATE:
        return give(driver, (struct command){COMMAND_WRITE_STATE, .name = action->name});
    case ACTION_WRITE_FORCES:
        return give(driver, (struct command){COMMAND_WRITE_FORCES, .name = action->name});
    }
    return true;
}

static bool obey_script(void *context, const struct action *action)
{
    struct driver *driver = context;
    if ((action->kind == ACTION_RUN || action->kind == ACTION_MINIMIZE) && !driver->counts_steps) {
        driver->counts_steps = true;
        if (config_given(driver->config, "numsteps")->authority == FROM_COMMAND_LINE)
            say_warning(
                "--steps has no effect, because the script has its own `run` or `minimize`.");
    }
    return act(driver, action);
}

/* A script without `run` or `minimize` runs up to step `numsteps`. */
static bool run_to_last_step(struct driver *driver)
{
    const struct config *config = driver->config;
    int64_t steps = config_has(config, "numsteps") ? config->last_step - config->step : 0;
    if (steps < 0)
        return config_fail(config, "numsteps",
                           "numsteps %" PRId64 " is before firsttimestep %" PRId64
                           ". It is the number of the last step, not a count.",
                           config->last_step, config->step);
    return act(driver, &(struct action){config->minimization ? ACTION_MINIMIZE : ACTION_RUN,
                                        .steps = steps});
}

static bool write_final(const struct driver *driver, const char *name)
{
    return give(driver, (struct command){COMMAND_WRITE_STATE, .name = name});
}

/* If the final files cannot have the name that is set now, they take the one that the last run had.
 * Whatever happens here, the script has failed and `failure` stays as it is. */
static void rescue(const struct driver *driver, bool name_has_failed)
{
    const char *name = driver->config->output.final, *last = driver->last_name.text;
    if (!driver->has_run || driver->job->broken || !name)
        return;
    char cause[sizeof failure];
    memcpy(cause, failure, sizeof cause);
    bool written = !name_has_failed && write_final(driver, name);
    if (!written && last[0] && strcmp(last, name) != 0)
        written = write_final(driver, last);
    if (written)
        say_warning("the script has failed. Those files hold the state that it had reached.");
    else if (strcmp(failure, cause) != 0)
        say_warning("%s", failure);
    memcpy(failure, cause, sizeof cause);
}

static bool finish(struct driver *driver)
{
    const struct config *config = driver->config;
    if (!config->started && config->exited)
        return true;
    if (!driver->counts_steps && !config->exited && !run_to_last_step(driver))
        return false;
    if (driver->options->task == TASK_CHECK) {
        say_info("The input is in order.");
        return true;
    }
    if (driver->options->task == TASK_PME_BENCH)
        return config->settings.fixed.pme
                   ? give(driver, (struct command){COMMAND_PME_BENCH,
                                                   .count = driver->options->bench_repeats})
                   : fail("--pme-bench needs a configuration with `PME on`.");
    if (config->output.final && !write_final(driver, config->output.final)) {
        rescue(driver, true);
        return false;
    }
    return !driver->has_run || give(driver, (struct command){.kind = COMMAND_REPORT});
}

bool driver_run(struct job *job, const struct options *options, struct config *config)
{
    struct driver driver = {.job = job, .options = options, .config = config};
    if (!options->script)
        return finish(&driver);

    /* As in NAMD, the script's paths start from its own folder. Wraith's report and trace are
     * written later, and theirs start from ours. */
    int home = open(".", O_PATH | O_CLOEXEC);
    if (access(options->script, R_OK) != 0 || chdir(path_folder(options->script).text) != 0) {
        fail("cannot open %s: %s.", options->script, strerror(errno));
        close(home);
        return false;
    }
    struct script_callbacks host = {.act = obey_script, .context = &driver};
    MPI_Comm_size(job->comm, &host.ranks);
    bool good = script_run(path_leaf(options->script), config, &host);
    if (good)
        good = finish(&driver);
    else if (!config->exited) /* `abort` is the script's word that the state is not wanted */
        rescue(&driver, false);
    if (fchdir(home) != 0)
        say_warning("cannot return to the first working directory: %s.", strerror(errno));
    close(home);
    return good;
}
