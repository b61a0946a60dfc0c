/* The sections of biases, and the walls that older configurations give within a colvar. */
#ifndef MD_COLVARS_READ_BIAS_H
#define MD_COLVARS_READ_BIAS_H

#include "md/colvars/section.h"

void read_bias(struct colvars *colvars, struct section *section, enum bias_kind kind);

struct colvar_walls {
    int variable;
    long line;
    bool has_lower, has_upper;
    double lower, upper, lower_k, upper_k;
};

/* Returns whether the colvar has any. They become a bias only after the configuration's own. */
bool read_colvar_walls(struct section *colvar, struct colvar_walls *walls);
void add_colvar_walls(struct colvars *colvars, struct problems *problems,
                      const struct colvar_walls *walls);

#endif
