/* The pieces of an evaluation, each over a batch that the threads share. forces.c orders them. */
#ifndef MD_FORCES_WORK_H
#define MD_FORCES_WORK_H

#include "md/patch/home.h"

struct evaluation {
    bool nonbonded;        /* the mesh is never due without it */
    bool energies, virial; /* either needs every term, and leaves its sums with the workers */
    struct weights weights;
    /* Runs on each home patch as soon as its forces are complete. May be NULL. */
    patch_job *then;
    const void *context;
    bool republish; /* `then` moves the atoms, and their positions go out for the next evaluation */
};

/* These make local patches ready for tasks, once their positions are in. */
void work_open_homes(struct engine *engine, const struct evaluation *evaluation);
void work_open_proxy(struct engine *engine, const struct evaluation *evaluation, int patch);

void work_run_tasks(struct engine *engine, const struct evaluation *evaluation, enum task_kind kind,
                    int count, const int tasks[]);

/* On the GPU: what needs only the homes, which may include the mesh, and then the rest. */
void work_launch_local(struct engine *engine, const struct evaluation *evaluation);
void work_launch_remote(struct engine *engine);

void work_spread_charges(struct engine *engine, const struct evaluation *evaluation);
void work_gather_mesh(struct engine *engine);

/* For local patches whose tasks are done: proxies get ready to be sent, and homes to move. */
void work_close_proxies(struct engine *engine, const struct evaluation *evaluation, int count,
                        const int patches[]);
void work_close_homes(struct engine *engine, const struct evaluation *evaluation, int count,
                      const int patches[]);

#endif
