/* The sections of an Amber topology (prmtop or parm7), as lists of numbers. */
#ifndef MD_READERS_PRMTOP_H
#define MD_READERS_PRMTOP_H

#include "md/topology/table.h"

#include <stdbool.h>

/* A name of four characters is the number that has them as its bytes, the first one lowest. */
struct prmtop_section {
    size_t count, capacity;
    double *values;
};

struct prmtop {
    const char *path;
    struct table sections; /* of struct prmtop_section, by their flags in upper case */
};

/* Whatever the result, it must be freed. */
bool prmtop_read(struct prmtop *prmtop, const char *path);
void prmtop_free(struct prmtop *prmtop);

/* A section that the file lacks is empty. */
struct prmtop_section prmtop_section(const struct prmtop *prmtop, const char *flag);

#endif
