/* Decides what is written at which step. */
#include "md/output/writer.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/base/threads.h"
#include "md/base/units.h"
#include "md/output/colvars_files.h"
#include "md/output/dcd.h"
#include "md/output/log.h"
#include "md/output/progress.h"
#include "md/output/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LINES_PER_TITLE 10
#define SMD_LINES_PER_TITLE 100

struct output {
    MPI_Comm comm;
    struct stream stream;
    struct run_settings settings;
    int64_t first_step, last_step;
    int sample_period;  /* for the log's averages; 0 for only the steps that are printed */
    int slowest_period; /* of the forces */
    bool minimizing;

    /* Only on rank 0. */
    const struct output_names *names;
    struct dcd positions, velocities;
    FILE *xst;
    struct path xst_path;
    int64_t xst_step; /* of its last line */
    int64_t energy_lines;
    struct averages averages;
    struct pressure_sums pressure_sums;
    struct progress progress;
    struct benchmark benchmark;
    struct colvars_trajectory colvars_trajectory;
};

struct output *output_create(MPI_Comm comm, const struct system *system,
                             const struct output_names *names)
{
    struct output *output = allocate(1, sizeof *output);
    output->comm = comm;
    output->names = names;
    stream_init(&output->stream, system, names != NULL);
    return output;
}

void output_destroy(struct output *output)
{
    dcd_close(&output->positions);
    dcd_close(&output->velocities);
    if (output->xst)
        fclose(output->xst);
    colvars_trajectory_close(&output->colvars_trajectory);
    stream_free(&output->stream);
    free(output);
}

static struct path name_of(const struct output_names *names, const char *own, const char *ending)
{
    return own ? path_make("%s", own) : path_make("%s.%s", names->final, ending);
}

static struct path restart_name(const struct output_names *names, int64_t step)
{
    if (!names->keep_restarts)
        return name_of(names, names->restart, "restart");
    return path_make("%s.%" PRId64, names->restart ? names->restart : names->final, step);
}

/* The second to be opened would push the first aside, and its backup with it. */
static bool trajectories_differ(const struct output_names *names,
                                const struct run_settings *settings)
{
    const int periods[] = {settings->dcd_period, settings->velocity_dcd_period,
                           settings->xst_period};
    const struct path paths[] = {name_of(names, names->dcd, "dcd"),
                                 name_of(names, names->velocity_dcd, "veldcd"),
                                 name_of(names, names->xst, "xst")};
    static const char *const keywords[] = {"DCDfile", "velDCDfile", "XSTfile"};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < i; j++)
            if (periods[i] && periods[j] && strcmp(paths[i].text, paths[j].text) == 0 &&
                strcmp(paths[i].text, "/dev/null") != 0)
                return fail("%s and %s are both %s. Give each a file of its own.", keywords[j],
                            keywords[i], paths[i].text);
    return true;
}

bool output_check_names(const struct output_names *names, const struct run_settings *settings)
{
    return trajectories_differ(names, settings) &&
           (!names->final || file_check_place(name_of(names, NULL, "coor").text)) &&
           (!settings->restart_period ||
            file_check_place(path_make("%s.coor", restart_name(names, 0).text).text)) &&
           (!settings->dcd_period || file_check_place(name_of(names, names->dcd, "dcd").text)) &&
           (!settings->velocity_dcd_period ||
            file_check_place(name_of(names, names->velocity_dcd, "veldcd").text)) &&
           (!settings->xst_period || file_check_place(name_of(names, names->xst, "xst").text));
}

void output_begin_run(struct output *output, const struct settings *settings, int64_t first_step,
                      int64_t steps, bool minimizing)
{
    output->settings = settings->run;
    output->first_step = first_step;
    output->last_step = first_step + steps;
    bool moving = settings->run.gpu_resident_log && !minimizing;
    output->sample_period = minimizing || moving ? 0 : settings->run.sample_period;
    output->slowest_period = minimizing ? 1 : settings->fixed.full_elect_period;
    output->settings.momentum_period *= !minimizing;
    output->settings.pressure_sample_period *= !minimizing;
    output->energy_lines = 0;
    averages_begin_run(&output->averages, moving);
    progress_begin(&output->progress, first_step, steps, &settings->run, minimizing);
    output->minimizing = minimizing;
    output->pressure_sums = (struct pressure_sums){0};
    int ranks;
    MPI_Comm_size(output->comm, &ranks);
    benchmark_begin_run(&output->benchmark, settings, ranks * omp_get_max_threads());
}

void output_end_run(struct output *output)
{
    if (output->names)
        progress_end(&output->progress);
}

void output_step_done(struct output *output, int64_t step)
{
    if (!output->names)
        return;
    benchmark_step(&output->benchmark);
    progress_step(&output->progress, step);
}

static bool is_due(int period, int64_t step)
{
    return period && step % period == 0;
}

/* A run's first step is the last of the run or the restart before it, and was written then. */
static bool is_newly_due(const struct output *output, int period, int64_t step)
{
    return is_due(period, step) && step != output->first_step;
}

static bool energies_are_due(const struct output *output, int64_t step)
{
    return is_due(output->settings.energy_period, step) || step == output->first_step ||
           step == output->last_step;
}

static bool is_sampled(const struct output *output, int64_t step)
{
    return energies_are_due(output, step) || is_due(output->sample_period, step);
}

unsigned output_wants(const struct output *output, int64_t step)
{
    const struct run_settings *run = &output->settings;
    bool momenta = is_due(run->momentum_period, step);
    bool energies = is_sampled(output, step) || is_due(run->pressure_period, step) ||
                    is_due(run->pressure_sample_period, step) || momenta;
    bool atoms = is_newly_due(output, run->dcd_period, step) ||
                 is_newly_due(output, run->velocity_dcd_period, step) ||
                 is_newly_due(output, run->restart_period, step) || is_due(run->xst_period, step);
    return (energies ? NEED_ENERGIES : 0) | (atoms ? NEED_ATOMS : 0) | (momenta ? NEED_MOMENTA : 0);
}

/* `run norepeat` leaves its first step out of the log. */
static bool is_logged(const struct output *output, int64_t step)
{
    return output->names && !(output->settings.continues && step == output->first_step);
}

/* As in NAMD, there are averages only over more than one step of dynamics. */
static void follow_pressure(struct output *output, const struct energies *energies)
{
    int period = output->settings.pressure_period;
    averages_add_pressure(&output->pressure_sums, energies);
    if (!is_due(period, energies->step))
        return;
    bool averaged = period > 1 && energies->step != output->first_step && !output->minimizing;
    log_pressure(energies, averaged ? &output->pressure_sums : NULL);
    output->pressure_sums = (struct pressure_sums){0};
}

void output_steering(struct output *output, int64_t step, int period, struct vector centre,
                     struct vector force)
{
    if (is_logged(output, step))
        log_steering(step, step / period % SMD_LINES_PER_TITLE == 0, centre, force);
}

bool output_colvars(struct output *output, int64_t step, struct colvars *colvars)
{
    const struct output_names *names = output->names;
    if (!is_logged(output, step) || !names->final)
        return true;
    bool restart = step != output->first_step &&
                   colvars_state_is_due(colvars, is_due(output->settings.restart_period, step));
    return colvars_trajectory_write(&output->colvars_trajectory, names->final, colvars) &&
           (!restart ||
            colvars_state_write(name_of(names, names->restart, "restart").text, colvars)) &&
           (step != output->last_step || colvars_state_write(names->final, colvars));
}

void output_energies(struct output *output, const struct energies *energies)
{
    const struct run_settings *run = &output->settings;
    int64_t step = energies->step;
    if (!is_logged(output, step))
        return;
    if (is_due(run->momentum_period, step))
        log_momenta(energies);
    if (energies->volume > 0 && run->pressure_period)
        follow_pressure(output, energies);
    if (is_sampled(output, step))
        averages_add(&output->averages, energies,
                     is_newly_due(output, output->slowest_period, step));
    if (!energies_are_due(output, step))
        return;
    struct means means = averages_take(&output->averages, energies);
    if (output->energy_lines++ % LINES_PER_TITLE == 0)
        log_titles(output->names, energies, &means);
    log_energies(output->names, energies, &means);
}

/* A script may name another file or interval between runs, or break off the series of steps. */
static bool open_trajectory(struct output *output, struct dcd *dcd, int64_t step,
                            const struct cell_settings *cell)
{
    const struct output_names *names = output->names;
    bool positions = dcd == &output->positions;
    struct path path = positions ? name_of(names, names->dcd, "dcd")
                                 : name_of(names, names->velocity_dcd, "veldcd");
    struct dcd_layout layout = {
        .atom_count = output->stream.system->atom_count,
        .has_cell = positions && names->dcd_cell && cell->periodic,
        .scale = positions ? 1 : TIME_UNIT,
        .first_step = step,
        .period = positions ? output->settings.dcd_period : output->settings.velocity_dcd_period,
        .timestep = output->settings.timestep,
    };
    if (!dcd->file || strcmp(path.text, dcd->path.text) != 0) {
        bool whole = !dcd->file || file_sync(dcd->file, dcd->path.text);
        dcd_close(dcd);
        return whole && dcd_open(dcd, path.text, &layout);
    }
    if (layout.period != dcd->period || layout.timestep != dcd->timestep ||
        step != dcd->last_step + dcd->period) {
        say_warning("%s has frames every %d steps of %g fs from step %" PRId64 " on. A DCD file "
                    "states one interval, so readers will give wrong times to the %d before. To "
                    "avoid this, set another %s for the run.",
                    path.text, layout.period, layout.timestep, step, dcd->frames,
                    positions ? "DCDfile" : "velDCDfile");
        dcd_change_interval(dcd, &layout);
    }
    return true;
}

static bool write_frame(struct output *output, enum atom_field field, int64_t step,
                        const struct cell_settings *cell, const struct atom_reader *atoms)
{
    struct dcd *dcd = field == FIELD_POSITION ? &output->positions : &output->velocities;
    if (!output->names || !open_trajectory(output, dcd, step, cell)) {
        stream_atoms(&output->stream, atoms, field, cell, NULL, (struct sink){0});
        return !output->names;
    }
    dcd_begin_frame(dcd, cell);
    stream_atoms(&output->stream, atoms, field, cell, &output->names->wrap,
                 (struct sink){dcd_write, dcd});
    return dcd_end_frame(dcd, step);
}

static bool write_xst(struct output *output, int64_t step, const struct cell_settings *cell)
{
    struct path path = name_of(output->names, output->names->xst, "xst");
    if (!output->xst || strcmp(path.text, output->xst_path.text) != 0) {
        if (output->xst)
            fclose(output->xst);
        output->xst_path = path;
        if (!(output->xst = file_create(path.text)))
            return false;
        state_print_labels(output->xst, "trajectory", cell);
    } else if (step == output->xst_step) {
        return true;
    }
    output->xst_step = step;
    state_print_cell(output->xst, step, cell);
    return file_flush(output->xst, path.text);
}

/* So that no restart set is ahead of the frames on the disk, and no loss of frames goes untold. */
static bool sync_trajectories(const struct output *output)
{
    const struct dcd *positions = &output->positions, *velocities = &output->velocities;
    return (!positions->file || file_sync(positions->file, positions->path.text)) &&
           (!velocities->file || file_sync(velocities->file, velocities->path.text)) &&
           (!output->xst || file_sync(output->xst, output->xst_path.text));
}

static struct state_form form_of(const struct output_names *names, const char *name, bool restart)
{
    if (!names)
        return (struct state_form){0};
    bool binary = restart ? names->binary_restart : names->binary_final;
    return (struct state_form){name, restart ? ".old" : ".BAK", !binary, names->pdb_template,
                               &names->wrap};
}

static bool write_restart(struct output *output, int64_t step, const struct cell_settings *cell,
                          const struct atom_reader *atoms)
{
    const struct output_names *names = output->names;
    struct path name = names ? restart_name(names, step) : (struct path){""};
    struct state_form form = form_of(names, name.text, true);
    return state_write(&output->stream, atoms, step, cell, &form);
}

bool output_atoms(struct output *output, int64_t step, const struct cell_settings *cell,
                  const struct atom_reader *atoms)
{
    /* Every rank goes through all of the frames, whatever fails. The restart set is written only
     * after them, so that a run continued from it finds no frame missing. */
    const struct run_settings *run = &output->settings;
    bool good = true;
    if (is_newly_due(output, run->dcd_period, step))
        good &= write_frame(output, FIELD_POSITION, step, cell, atoms);
    if (is_newly_due(output, run->velocity_dcd_period, step))
        good &= write_frame(output, FIELD_VELOCITY, step, cell, atoms);
    if (is_due(run->xst_period, step) && output->names)
        good &= write_xst(output, step, cell);
    if (is_newly_due(output, run->restart_period, step))
        good = failure_agree(good && sync_trajectories(output), output->comm) &&
               write_restart(output, step, cell, atoms);
    return failure_agree(good, output->comm);
}

bool output_state(struct output *output, const char *name, int64_t step,
                  const struct cell_settings *cell, const struct atom_reader *atoms)
{
    struct state_form form = form_of(output->names, name, false);
    bool good = state_write(&output->stream, atoms, step, cell, &form);
    if (good && output->names)
        say_info("Wrote step %" PRId64 " to %s.coor, .vel and .xsc", step, name);
    return failure_agree(good && sync_trajectories(output), output->comm);
}

bool output_forces(struct output *output, const char *name, const struct atom_reader *atoms)
{
    struct state_form form = form_of(output->names, name, false);
    return failure_agree(state_write_forces(&output->stream, atoms, &form), output->comm);
}
