/* Trajectories in CHARMM's DCD format, as NAMD writes it. */
#ifndef MD_OUTPUT_DCD_H
#define MD_OUTPUT_DCD_H

#include "md/output/file.h"
#include "md/settings.h"

#include <sys/types.h>

struct dcd {
    FILE *file; /* NULL while closed */
    struct path path;
    int atom_count, frames;
    int64_t last_step;
    int period; /* as in the header */
    double timestep;
    bool has_cell;
    double scale; /* of the values */
    off_t frame_start;
    int error; /* the first errno */
};

struct dcd_layout {
    int atom_count;
    bool has_cell;
    double scale;
    int64_t first_step;
    int period;
    double timestep;
};

bool dcd_open(struct dcd *dcd, const char *path, const struct dcd_layout *layout);
void dcd_close(struct dcd *dcd);

/* Makes the header right for frames that go on from layout->first_step at another interval. It has
 * room for only one, so it is then wrong for those before. */
void dcd_change_interval(struct dcd *dcd, const struct dcd_layout *layout);

/* A frame is dcd_begin_frame(), every atom through dcd_write(), which suits a struct sink, and
 * dcd_end_frame(). Readers see it only when it is whole, and one that fails is taken away. */
void dcd_begin_frame(struct dcd *dcd, const struct cell_settings *cell);
void dcd_write(void *file, int first, int count, double *values);
bool dcd_end_frame(struct dcd *dcd, int64_t step);

#endif
