/* Which files a run writes, and in what form. Only rank 0 needs to know. */
#ifndef MD_NAMES_H
#define MD_NAMES_H

#include <stdbool.h>

struct wrap_rule {
    bool all, water; /* which molecules are moved into the cell */
    bool nearest;    /* to the image nearest the origin, rather than into the parallelepiped */
};

struct output_names {
    char *final; /* outputName; NULL for no final files */
    /* NULL for `final` with the usual ending. */
    char *restart, *dcd, *velocity_dcd, *xst;
    char *pdb_template; /* whose records are copied where a file is not binary */
    bool binary_final, binary_restart;
    bool keep_restarts; /* restartsave: each set has its step in its name */
    bool dcd_cell;
    struct wrap_rule wrap;
    bool merge_cmap;     /* mergeCrossterms */
    int energy_decimals; /* outputEnergiesPrecision */
};

#endif
