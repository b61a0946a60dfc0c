/* An atom group in its frame of reference: its centre, and its deviation from given positions. */
#ifndef MD_COLVARS_FRAME_H
#define MD_COLVARS_FRAME_H

#include "md/colvars/model.h"

struct frame {
    const struct atom_group *group;
    struct atom_set *sets;
    struct tensor rotation;
    struct vector arm;    /* from the fit's mean to the group's, before the rotation */
    struct vector center; /* the group's mean, as the component sees it */
};

struct frame frame_fit(const struct atom_group *group, struct atom_set sets[]);

/* The mean square distance from references that have this mean and spread. */
double frame_deviation(const struct frame *frame, struct vector mean, double spread);

/* These pass the energy's derivative by the centre, or by the deviation, on to the sets. */
void frame_add_center_slope(const struct frame *frame, struct vector slope);
void frame_add_deviation_slope(const struct frame *frame, struct vector mean, double slope);

#endif
