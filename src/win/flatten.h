/* Turns the recipe of an MPI datatype into a layout. */
#ifndef WIN_FLATTEN_H
#define WIN_FLATTEN_H

#include "win/element.h"
#include "win/layout.h"
#include "win/recipe.h"

struct datatype {
    int64_t extent;
    enum element element;
    bool predefined;
    struct layout layout;
};

/* The recipe's members are flattened already. Returns an MPI error class. The caller releases the
 * layout, even after a failure. */
int flatten(const struct recipe *recipe, struct datatype *type);

#endif
