#include "driver.h"
#include "requests.h"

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
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Initial positions, and perhaps velocities, that have been checked. */
struct initial_state {
    struct cell_settings cell;
    struct source *positions, *velocities;
};

bool driver_give(const struct driver *driver, struct command command)
{
    command.settings = driver->config->settings;
    command.step = driver->config->step;
    command.names = &driver->config->output;
    if (driver->job->broken)
        return fail("the simulation cannot go on after the failure that the script has caught.");
    if (driver->options->task == TASK_CHECK)
        return true;
    script_set_acting(driver->script, true);
    bool good = job_command(driver->job, &command);
    script_set_acting(driver->script, false);
    return good;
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
    bool good =
        (name ? open_saved(driver, name, &state) : open_configured(driver, &state)) &&
        driver_give(driver, (struct command){kind, .cell = state.cell, .source = state.positions});
    if (good && state.velocities)
        good = driver_give(driver,
                           (struct command){COMMAND_LOAD_VELOCITIES, .source = state.velocities});
    else if (good)
        good = driver_give(driver, (struct command){COMMAND_DRAW_VELOCITIES,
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

/* For --check, once something else has failed. */
static void check_initial_state(const struct driver *driver)
{
    struct config *config = driver->config;
    int count = driver->job->system.atom_count;
    struct source *source = load_positions(config, count);
    config_note(config, source);
    source_close(source);
    if (config->velocity_source == VELOCITIES_DRAWN)
        return;
    source = load_velocities(config, count);
    config_note(config, source);
    source_close(source);
}

/* --check goes on after a problem as far as it can. */
static bool read_inputs(struct driver *driver)
{
    struct config *config = driver->config;
    if (config->folder && chdir(config->folder) != 0)
        config_note(config, config_fail(config, "cwd", "cannot enter %s: %s.", config->folder,
                                        strerror(errno)));
    config_validate(config);
    if (config->measurable) {
        config_note(config, engine_check_cell(&config->settings.fixed, &config->cell));
        config_note(config, nonbonded_check(&config->settings.fixed, failure, sizeof failure));
    }
    config_note(config, output_check_names(&config->output, &config->settings.run));
    if (config->loadable && (config->checking || config_is_sound(config)))
        load_system(config, &driver->job->system);
    config->started = true;
    if (config->loaded && (config->checking || config_is_sound(config)))
        requests_read_inputs(driver);
    if (config->loaded && config->checking && !config_is_sound(config))
        check_initial_state(driver);
    return config_is_sound(config);
}

static bool start(struct driver *driver)
{
    struct config *config = driver->config;
    const struct run_settings *run = &config->settings.run;
    struct system *system = &driver->job->system;
    driver->has_fixed_atoms = run->fixed_atoms;
    driver->has_restraints = run->restraints;
    if (!read_inputs(driver))
        return false;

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
    return place_atoms(driver, COMMAND_START, NULL) && requests_start(driver);
}

static bool check_changes(const struct driver *driver)
{
    struct config *config = driver->config;
    const struct run_settings *run = &config->settings.run;
    const char *late = run->fixed_atoms && !driver->has_fixed_atoms ? "fixedAtoms"
                       : run->restraints && !driver->has_restraints ? "constraints"
                                                                    : NULL;
    if (late)
        config_note(config,
                    config_fail(config, late,
                                "%s can be turned on here only if it was on for the first run.",
                                late));
    config_validate_run(config);
    config_note(config, output_check_names(&config->output, run));
    return config_is_sound(config);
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
    bool good = driver_give(driver, (struct command){minimizing ? COMMAND_MINIMIZE : COMMAND_RUN,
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
    struct config *config = driver->config;
    bool good = config->started ? check_changes(driver) : start(driver);
    if (config->checking) {
        config_note(config, good || !config_is_sound(config));
        config_note(config, could_write(action));
        return true;
    }
    if (!good)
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
        return driver_give(driver,
                           (struct command){COMMAND_DRAW_VELOCITIES, .number = action->number});
    case ACTION_SCALE_VELOCITIES:
        return driver_give(driver,
                           (struct command){COMMAND_SCALE_VELOCITIES, .number = action->number});
    case ACTION_RELOAD:
        return place_atoms(driver, COMMAND_LOAD_POSITIONS, action->name);
    case ACTION_WRITE_STATE:
        return driver_give(driver, (struct command){COMMAND_WRITE_STATE, .name = action->name});
    case ACTION_WRITE_FORCES:
        return driver_give(driver, (struct command){COMMAND_WRITE_FORCES, .name = action->name});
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
    return driver_give(driver, (struct command){COMMAND_WRITE_STATE, .name = name});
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
    if (!config->started && (config->exited || driver->options->tcl_main))
        return true;
    if (!driver->counts_steps && !config->exited && !run_to_last_step(driver))
        return false;
    if (driver->options->task == TASK_CHECK) {
        if (config_is_sound(config))
            say_info("The input is in order.");
        return true;
    }
    if (driver->options->task == TASK_PME_BENCH)
        return config->settings.fixed.pme
                   ? driver_give(driver, (struct command){COMMAND_PME_BENCH,
                                                          .count = driver->options->bench_repeats})
                   : fail("--pme-bench needs a configuration with `PME on`.");
    if (config->output.final && !write_final(driver, config->output.final)) {
        rescue(driver, true);
        return false;
    }
    return !driver->has_run || driver_give(driver, (struct command){.kind = COMMAND_REPORT});
}

/* As in NAMD, a configuration's paths start from its own folder, but those of --tclmain do not. */
static bool run_piece(const struct driver *driver, const struct piece *piece, int home)
{
    if (!piece->is_file)
        return script_run_command(driver->script, piece->text);
    const struct options *options = driver->options;
    bool stays = options->tcl_main && piece == &options->pieces[options->piece_count - 1];
    if (fchdir(home) != 0 || access(piece->text, R_OK) != 0 ||
        (!stays && chdir(path_folder(piece->text).text) != 0))
        return fail("cannot open %s: %s.", piece->text, strerror(errno));
    return script_run_file(driver->script, stays ? piece->text : path_leaf(piece->text));
}

bool driver_run(struct job *job, const struct options *options, struct config *config)
{
    struct driver driver = {.job = job, .options = options, .config = config};
    struct script_callbacks callbacks = {
        .act = obey_script, .request = requests_serve, .context = &driver};
    MPI_Comm_size(job->comm, &callbacks.ranks);
    config->checking = options->task == TASK_CHECK;
    int home = open(".", O_PATH | O_CLOEXEC);
    driver.script =
        script_create(config, &callbacks, options->script ? options->script : "wraith-md",
                      options->argument_count, options->tcl_main ? options->tcl_main + 1 : NULL);
    bool good = true;
    for (int i = 0; good && i < options->piece_count; i++)
        good = run_piece(&driver, &options->pieces[i], home);
    if (good)
        good = finish(&driver);
    else if (!config->exited) /* `abort` is the script's word that the state is not wanted */
        rescue(&driver, false);
    script_destroy(driver.script);

    /* Wraith's report and trace are written later, and their paths start from here. */
    if (fchdir(home) != 0)
        say_warning("cannot return to the first working directory: %s.", strerror(errno));
    close(home);
    if (!config->checking)
        return good;
    config_note(config, good);
    return config_is_sound(config);
}
