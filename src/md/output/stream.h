/* Passes all atoms through rank 0, a range at a time, with their molecules wrapped if asked. */
#ifndef MD_OUTPUT_STREAM_H
#define MD_OUTPUT_STREAM_H

#include "md/names.h"
#include "md/output/output.h"
#include "md/system.h"

/* No range splits a molecule, so that each can be wrapped on its own. */
struct stream {
    const struct system *system;
    bool is_root;
    int range_count, longest;
    int *ends; /* from the last range to the first */
};

struct sink {
    /* May change the values. It remembers an error rather than report it. NULL drops them. */
    void (*write)(void *file, int first, int count, double *values);
    void *file;
};

void stream_init(struct stream *stream, const struct system *system, bool is_root);
void stream_free(struct stream *stream);

/* Collective. The arguments after `field` matter only on rank 0. `wrap` may be NULL. */
void stream_atoms(const struct stream *stream, const struct atom_reader *atoms,
                  enum atom_field field, const struct cell_settings *cell,
                  const struct wrap_rule *wrap, struct sink sink);

#endif
