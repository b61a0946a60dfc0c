/* Checks of PME, the bonded terms and the constraints against plain double-precision formulas, on
 * seeded random inputs. Each prints its errors as `name value` lines for test_md_physics.py. */
#ifndef TEST_MD_PHYSICS_CHECK_H
#define TEST_MD_PHYSICS_CHECK_H

#include "md/base/cell.h"

void check_bonded(void);
void check_constraints(void);
void check_pme(void);

/* The number given on the command line as name=value. */
int option(const char *name, int otherwise);

/* The same numbers on every rank. */
double uniform(double low, double high);
struct vector scatter(double length); /* of that length, in any direction */

/* About `width` wide, off the origin, and skewed or open as the option `cell` says. */
enum { CELL_BOX, CELL_SKEWED, CELL_OPEN };
struct cell make_cell(double width);

/* Keeps the greatest value reported under a name; one that is not a number is greatest of all. */
void report(const char *name, double value);
void report_tensors(const char *name, const struct tensor *found, const struct tensor *expected);

#endif
