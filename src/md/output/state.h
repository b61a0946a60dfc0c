/* Files of one value for each atom, and the cell that goes with them. */
#ifndef MD_OUTPUT_STATE_H
#define MD_OUTPUT_STATE_H

#include "md/output/stream.h"

#include <stdio.h>

/* Only rank 0 need fill this in. */
struct state_form {
    const char *name;
    const char *backup;       /* is added to the names of the files that are replaced */
    bool as_pdb;              /* and not in NAMD's binary form */
    const char *pdb_template; /* NULL where system.labels stand in for it */
    const struct wrap_rule *wrap;
};

/* Collective, but only rank 0 learns of a failure. */
bool state_write(const struct stream *stream, const struct atom_reader *atoms, int64_t step,
                 const struct cell_settings *cell, const struct state_form *form);
bool state_write_forces(const struct stream *stream, const struct atom_reader *atoms,
                        const struct state_form *form);

/* The lines of .xsc and .xst files. `kind` completes the title. */
void state_print_labels(FILE *file, const char *kind, const struct cell_settings *cell);
void state_print_cell(FILE *file, int64_t step, const struct cell_settings *cell);

#endif
