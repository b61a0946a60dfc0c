#include "job.h"

#include "md/base/collective.h"
#include "md/input/share.h"
#include "md/output/writer.h"

static bool start(struct job *job, const struct order *order)
{
    system_share(&job->system, job->comm);
    job->output = output_create(job->comm, &job->system, order->names);
    job->engine =
        engine_create(job->comm, &job->system, &order->settings, &order->cell, order->source);
    job->spoilt = !job->engine;
    return !job->spoilt;
}

static bool advance(struct job *job, const struct order *order)
{
    bool minimizing = order->kind == ORDER_MINIMIZE;
    output_begin_run(job->output, &order->settings, order->step, order->count, minimizing);
    job->spoilt = !(minimizing ? engine_minimize : engine_run)(
        job->engine, &order->settings.run, order->step, order->count, job->output);
    if (!job->spoilt)
        output_end_run(job->output);
    return !job->spoilt;
}

static void quit(struct job *job)
{
    if (job->engine)
        engine_destroy(job->engine);
    if (job->output)
        output_destroy(job->output);
    system_free(&job->system);
}

static bool carry_out(struct job *job, const struct order *order)
{
    struct atom_reader atoms = {engine_fetch, job->engine};
    struct cell_settings cell;
    switch (order->kind) {
    case ORDER_START:
        return start(job, order);
    case ORDER_RUN:
    case ORDER_MINIMIZE:
        return advance(job, order);
    case ORDER_DRAW_VELOCITIES:
        engine_draw_velocities(job->engine, order->number);
        break;
    case ORDER_SCALE_VELOCITIES:
        engine_scale_velocities(job->engine, order->number);
        break;
    case ORDER_LOAD_POSITIONS:
        if (!engine_set_cell(job->engine, &order->cell))
            return false;
        engine_load(job->engine, FIELD_POSITION, order->source);
        break;
    case ORDER_LOAD_VELOCITIES:
        engine_load(job->engine, FIELD_VELOCITY, order->source);
        break;
    case ORDER_WRITE_STATE:
        engine_cell(job->engine, &cell);
        return output_state(job->output, order->name, order->step, &cell, &atoms);
    case ORDER_WRITE_FORCES:
        /* Atoms or settings may have changed since the last step, if there was one. */
        job->spoilt = !engine_run(job->engine, &order->settings.run, order->step, 0, NULL);
        return !job->spoilt && output_forces(job->output, order->name, &atoms);
    case ORDER_PME_BENCH:
        return engine_pme_bench(job->engine, order->count);
    case ORDER_REPORT:
        engine_report(job->engine);
        break;
    case ORDER_QUIT:
        quit(job);
        break;
    }
    return true;
}

bool job_order(struct job *job, const struct order *order)
{
    struct order sent = *order;
    sent.source = NULL;
    sent.name = NULL;
    sent.names = NULL;
    collective_broadcast(&sent, sizeof sent, MPI_BYTE, 0, job->comm);
    return carry_out(job, order);
}

int job_follow(struct job *job)
{
    struct order order;
    do {
        collective_broadcast(&order, sizeof order, MPI_BYTE, 0, job->comm);
        carry_out(job, &order);
    } while (order.kind != ORDER_QUIT);
    return order.count;
}
