#include "job.h"

#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/say.h"
#include "md/colvars/colvars.h"
#include "md/output/writer.h"
#include "md/tcl/tcl_bc.h"
#include "md/tcl/tcl_forces.h"
#include "md/topology/broadcast.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_first_rank(const struct job *job)
{
    int rank;
    MPI_Comm_rank(job->comm, &rank);
    return rank == 0;
}

static bool start(struct job *job, const struct command *command)
{
    system_broadcast(&job->system, job->comm);
    job->output = output_create(job->comm, &job->system, command->names);
    job->engine =
        engine_create(job->comm, &job->system, &command->settings, &command->cell, command->source);
    job->broken = !job->engine;
    return !job->broken;
}

static bool advance(struct job *job, const struct command *command)
{
    bool minimizing = command->kind == COMMAND_MINIMIZE;
    output_begin_run(job->output, &command->settings, command->step, command->count, minimizing);
    job->broken = !(minimizing ? engine_minimize : engine_run)(
        job->engine, &command->settings.run, command->step, command->count, job->output);
    if (!job->broken)
        output_end_run(job->output);
    return !job->broken;
}

static bool evaluate(struct job *job, const struct command *command)
{
    job->broken = !engine_run(job->engine, &command->settings.run, command->step, 0, NULL);
    return !job->broken;
}

static void share_colvars(struct job *job)
{
    size_t size = 0;
    void *own = is_first_rank(job) ? colvars_pack(job->colvars, &size) : NULL;
    void *bytes = collective_share(own, &size, job->comm);
    if (!own) {
        colvars_destroy(job->colvars);
        job->colvars = colvars_unpack(bytes);
    }
    free(bytes);
    free(own);
    engine_set_colvars(job->engine, job->colvars);
}

/* Rank 0's string for free(), or NULL if it has none. */
static char *share_string(const char *string, MPI_Comm comm)
{
    size_t size = string ? strlen(string) + 1 : 0;
    char *copy = collective_share(string, &size, comm);
    if (size)
        return copy;
    free(copy);
    return NULL;
}

/* Every rank runs tclBCScript, whose paths must mean the same on each. */
static bool follow_folder(struct job *job)
{
    char *own = getcwd(NULL, 0), *folder = share_string(own, job->comm);
    bool good = true;
    if (own && folder && strcmp(own, folder) != 0) {
        good = chdir(folder) == 0 ||
               fail("tclBC needs every rank to enter %s: %s.", folder, strerror(errno));
        job->first_folder = own;
    } else {
        free(own);
    }
    free(folder);
    return good;
}

static bool start_scripts(struct job *job, const struct command *command)
{
    char *text = share_string(command->name, job->comm);
    bool good = true;
    if (text) {
        job->tcl_bc = follow_folder(job) ? tcl_bc_create(text, &job->system) : NULL;
        good = failure_agree(job->tcl_bc, job->comm);
    }
    free(text);
    engine_set_scripts(job->engine, job->tcl_forces, job->tcl_bc);
    job->broken = !good;
    return good;
}

static void quit(struct job *job)
{
    if (job->engine)
        engine_destroy(job->engine);
    if (job->output)
        output_destroy(job->output);
    tcl_bc_destroy(job->tcl_bc);
    tcl_forces_destroy(job->tcl_forces);
    colvars_destroy(job->colvars);
    system_free(&job->system);
    if (job->first_folder && chdir(job->first_folder) != 0)
        say_warning("cannot return to the first working directory: %s.", strerror(errno));
    free(job->first_folder);
}

static bool carry_out(struct job *job, const struct command *command)
{
    struct atom_reader atoms = {engine_fetch, job->engine};
    struct cell_settings cell;
    switch (command->kind) {
    case COMMAND_START:
        return start(job, command);
    case COMMAND_RUN:
    case COMMAND_MINIMIZE:
        return advance(job, command);
    case COMMAND_DRAW_VELOCITIES:
        engine_draw_velocities(job->engine, command->number);
        break;
    case COMMAND_SCALE_VELOCITIES:
        engine_scale_velocities(job->engine, command->number);
        break;
    case COMMAND_LOAD_POSITIONS:
        if (!engine_set_cell(job->engine, &command->cell))
            return false;
        engine_load(job->engine, FIELD_POSITION, command->source);
        break;
    case COMMAND_LOAD_VELOCITIES:
        engine_load(job->engine, FIELD_VELOCITY, command->source);
        break;
    case COMMAND_SHARE_COLVARS:
        share_colvars(job);
        break;
    case COMMAND_SHARE_CONSTANT_FORCES:
        system_share_constant_forces(&job->system, job->comm);
        break;
    case COMMAND_START_SCRIPTS:
        return start_scripts(job, command);
    case COMMAND_EVALUATE:
        return evaluate(job, command);
    case COMMAND_WRITE_STATE:
        engine_cell(job->engine, &cell);
        return output_state(job->output, command->name, command->step, &cell, &atoms);
    case COMMAND_WRITE_FORCES:
        /* Atoms or settings may have changed since the last step, if there was one. */
        return evaluate(job, command) && output_forces(job->output, command->name, &atoms);
    case COMMAND_PME_BENCH:
        return engine_pme_bench(job->engine, command->count);
    case COMMAND_REPORT:
        engine_report(job->engine);
        break;
    case COMMAND_QUIT:
        quit(job);
        break;
    }
    return true;
}

bool job_command(struct job *job, const struct command *command)
{
    struct command sent = *command;
    sent.source = NULL;
    sent.name = NULL;
    sent.names = NULL;
    collective_broadcast(&sent, sizeof sent, MPI_BYTE, 0, job->comm);
    return carry_out(job, command);
}

int job_follow(struct job *job)
{
    struct command command;
    do {
        collective_broadcast(&command, sizeof command, MPI_BYTE, 0, job->comm);
        carry_out(job, &command);
    } while (command.kind != COMMAND_QUIT);
    return command.count;
}
