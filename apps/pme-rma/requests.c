#include "requests.h"

#include "md/base/failure.h"
#include "md/base/say.h"
#include "md/config/script.h"
#include "md/output/colvars_files.h"
#include "md/tcl/interpreter.h"
#include "md/tcl/tcl_bc.h"
#include "md/tcl/tcl_forces.h"
#include "md/topology/atom_names.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int find_atom(const void *system, const char *segment, long residue, const char *name)
{
    return atom_names_find(system, segment, residue, name);
}

static struct colvars *new_colvars(const struct system *system)
{
    return colvars_create(
        &(struct colvars_system){system->atom_count, system->mass, find_atom, system});
}

static void note_problem(void *config, const char *problem)
{
    config_note(config, fail("%s", problem));
}

/* In NAMD's order: restraints begin to move at step 0, whatever the first step is. */
static void read_colvars(const struct driver *driver)
{
    struct config *config = driver->config;
    const struct colvars_listener listener = {note_problem, config};
    struct colvars *colvars = driver->job->colvars = new_colvars(&driver->job->system);
    bool good = true;
    for (int i = 0; i < config->colvars_files.count; i++)
        good &= colvars_read_file(colvars, config->colvars_files.entries[i].value, &listener);
    if (good && config->colvars_files.count && colvars_sum_count(colvars) == 0)
        say_warning("colvars is on, but colvarsConfig defines no variable of any atom.");
    if (good && config->colvars_input)
        colvars_read_state(colvars, config->colvars_input, &listener);
    if (config->step != 0)
        colvars_set_step(colvars, config->step);
}

static bool read_force_scripts(const struct driver *driver)
{
    const struct path_list *scripts = &driver->config->force_scripts;
    Tcl_Interp *tcl = script_interpreter(driver->script);
    driver->job->tcl_forces = tcl_forces_create(tcl, &driver->job->system);
    bool good = true;
    script_set_acting(driver->script, true);
    for (int i = 0; good && i < scripts->count; i++)
        good = tcl_forces_load(driver->job->tcl_forces, scripts->entries[i].value) ||
               fail("%s: %s", scripts->entries[i].place, failure);
    script_set_acting(driver->script, false);
    return good && (scripts->count == 0 || interpreter_check_calcforces(tcl, "tclForcesScript"));
}

void requests_read_inputs(struct driver *driver)
{
    struct config *config = driver->config;
    if (config->colvars)
        read_colvars(driver);
    if (config->settings.fixed.tcl_forces)
        config_note(config, read_force_scripts(driver));
    if (config->checking && config->tcl_bc && config->bc_script) {
        driver->job->tcl_bc = tcl_bc_create(config->bc_script, &driver->job->system);
        config_note(config, driver->job->tcl_bc);
    }
}

static bool share_colvars(const struct driver *driver)
{
    return driver_give(driver, (struct command){.kind = COMMAND_SHARE_COLVARS});
}

bool requests_start(const struct driver *driver)
{
    const struct config *config = driver->config;
    return (!config->colvars || share_colvars(driver)) &&
           driver_give(driver, (struct command){COMMAND_START_SCRIPTS,
                                                .name = config->tcl_bc ? config->bc_script : NULL});
}

static bool redirect_log(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    if (file < 0)
        return file_fail(path);
    say_line("TCL", "redirecting stdout to file %s", path);
    bool good =
        (fcntl(file, F_SETFL, O_APPEND) == 0 && dup2(file, STDOUT_FILENO) >= 0) || file_fail(path);
    close(file);
    return good;
}

/* As in NAMD, the atoms that are not listed lose their forces. */
static bool set_constant_forces(const struct driver *driver, const struct request *request)
{
    struct system *system = &driver->job->system;
    for (int i = 0; i < request->count; i++)
        if (request->atoms[i] < 0 || request->atoms[i] >= system->atom_count)
            return fail("%ld is not an atom. For consForceConfig they count from 0 to %d.",
                        request->atoms[i], system->atom_count - 1);
    memset(system->constant_forces, 0, system->atom_count * sizeof *system->constant_forces);
    for (int i = 0; i < request->count; i++)
        for (int axis = 0; axis < 3; axis++)
            system->constant_forces[request->atoms[i]][axis] = vector_at(request->forces[i], axis);
    return driver_give(driver, (struct command){.kind = COMMAND_SHARE_CONSTANT_FORCES});
}

/* Of the problems in what a `cv` command reads. */
struct hearing {
    struct config *config;
    const char *place;
};

static void hear(void *context, const char *problem)
{
    const struct hearing *hearing = context;
    config_note(hearing->config, fail("%s: %s", hearing->place, problem));
}

static bool change_colvars(const struct driver *driver, const struct request *request)
{
    struct job *job = driver->job;
    struct colvars_listener all = {hear, &(struct hearing){driver->config, request->place}};
    const struct colvars_listener *listener = request->lists_problems ? &all : NULL;
    switch (request->kind) {
    case REQUEST_CV_CONFIG:
        return colvars_read_text(job->colvars, "cv config", request->text, listener);
    case REQUEST_CV_CONFIG_FILE:
        return colvars_read_file(job->colvars, request->text, listener);
    case REQUEST_CV_LOAD:
        return colvars_read_state(job->colvars, request->text, listener);
    case REQUEST_CV_DELETE_BIAS:
        return colvars_delete_bias(job->colvars, request->text);
    default: {
        int64_t step = colvars_step(job->colvars);
        colvars_destroy(job->colvars);
        job->colvars = new_colvars(&job->system);
        colvars_set_step(job->colvars, step);
        return true;
    }
    }
}

bool requests_serve(void *context, struct request *request)
{
    const struct driver *driver = context;
    const struct colvars *colvars = driver->job->colvars;
    if (request->kind == REQUEST_STDOUT)
        return (driver->config->checking ? file_check_place : redirect_log)(request->text);
    if (!driver->config->loaded)
        return true; /* --check has gone on without the atoms */
    switch (request->kind) {
    case REQUEST_CONSTANT_FORCES:
        return set_constant_forces(driver, request);
    case REQUEST_CV_SAVE:
        return driver->config->checking
                   ? file_check_place(path_make("%s.colvars.state", request->text).text)
                   : colvars_state_write(request->text, colvars);
    case REQUEST_CV_UPDATE:
        return driver_give(driver, (struct command){.kind = COMMAND_EVALUATE});
    case REQUEST_CV_VALUE:
        return colvars_value(colvars, request->text, &request->answer);
    case REQUEST_CV_STEP:
        request->answer = (double)colvars_step(colvars);
        return true;
    default:
        return change_colvars(driver, request) && share_colvars(driver);
    }
}
