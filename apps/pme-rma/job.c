#include "job.h"

#include "md/base/collective.h"
#include "md/output/writer.h"
#include "md/topology/broadcast.h"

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

static void quit(struct job *job)
{
    if (job->engine)
        engine_destroy(job->engine);
    if (job->output)
        output_destroy(job->output);
    system_free(&job->system);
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
    case COMMAND_WRITE_STATE:
        engine_cell(job->engine, &cell);
        return output_state(job->output, command->name, command->step, &cell, &atoms);
    case COMMAND_WRITE_FORCES:
        /* Atoms or settings may have changed since the last step, if there was one. */
        job->broken = !engine_run(job->engine, &command->settings.run, command->step, 0, NULL);
        return !job->broken && output_forces(job->output, command->name, &atoms);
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
