#include "md/tcl/geometry.h"

#include "md/base/units.h"

#include <limits.h>

/* The vectors from each of the points to the next. */
static bool get_bonds(Tcl_Interp *tcl, Tcl_Obj *const words[], int count, struct vector bonds[])
{
    struct vector points[4];
    for (int i = 0; i <= count; i++)
        if (!tcl_get_vector(tcl, words[i], &points[i]))
            return false;
    for (int i = 0; i < count; i++)
        bonds[i] = vector_subtract(points[i + 1], points[i]);
    return true;
}

static int return_vectors(Tcl_Interp *tcl, int count, const struct vector vectors[])
{
    Tcl_Obj *list = Tcl_NewListObj(0, NULL);
    for (int i = 0; i < count; i++)
        Tcl_ListObjAppendElement(NULL, list, tcl_new_vector(vectors[i]));
    return tcl_return(tcl, list);
}

static int bond(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    struct vector b;
    return get_bonds(tcl, words, 1, &b) ? tcl_return(tcl, Tcl_NewDoubleObj(vector_length(b)))
                                        : TCL_ERROR;
}

static int angle(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    struct vector b[2];
    if (!get_bonds(tcl, words, 2, b))
        return TCL_ERROR;
    double radians = atan2(vector_length(vector_cross(b[0], b[1])), -vector_dot(b[0], b[1]));
    return tcl_return(tcl, Tcl_NewDoubleObj(radians / DEGREE));
}

static int dihedral(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    struct vector b[3];
    if (!get_bonds(tcl, words, 3, b))
        return TCL_ERROR;
    struct vector near = vector_cross(b[0], b[1]), far = vector_cross(b[1], b[2]);
    double radians = atan2(vector_length(b[1]) * vector_dot(b[0], far), vector_dot(near, far));
    return tcl_return(tcl, Tcl_NewDoubleObj(radians / DEGREE));
}

/* Gradients are in radians per angstrom. An end moves the angle most across its own bond. */
static int angle_gradient(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    struct vector b[2], slopes[3];
    if (!get_bonds(tcl, words, 2, b))
        return TCL_ERROR;
    struct vector normal = vector_cross(b[0], b[1]);
    for (int end = 0; end < 2; end++)
        slopes[2 * end] = vector_scale(1 / (vector_length(normal) * vector_dot(b[end], b[end])),
                                       vector_cross(b[end], normal));
    slopes[1] = vector_scale(-1, vector_add(slopes[0], slopes[2]));
    return return_vectors(tcl, 3, slopes);
}

/* The ends move it along the normals of their planes, and the middle two balance force and torque.
 */
static int dihedral_gradient(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    struct vector b[3], slopes[4];
    if (!get_bonds(tcl, words, 3, b))
        return TCL_ERROR;
    struct vector near = vector_cross(b[0], b[1]), far = vector_cross(b[1], b[2]);
    double squared = vector_dot(b[1], b[1]);
    slopes[0] = vector_scale(-sqrt(squared) / vector_dot(near, near), near);
    slopes[3] = vector_scale(sqrt(squared) / vector_dot(far, far), far);
    struct vector lever =
        vector_add_scaled(vector_scale(-vector_dot(b[0], b[1]) / squared, slopes[0]),
                          vector_dot(b[2], b[1]) / squared, slopes[3]);
    slopes[1] = vector_subtract(lever, slopes[0]);
    slopes[2] = vector_scale(-1, vector_add(lever, slopes[3]));
    return return_vectors(tcl, 4, slopes);
}

struct matrix {
    double at[4][4];
};

static bool get_matrix(Tcl_Interp *tcl, Tcl_Obj *object, struct matrix *matrix)
{
    int count;
    Tcl_Obj **rows, **parts;
    *matrix = (struct matrix){0};
    bool good = Tcl_ListObjGetElements(NULL, object, &count, &rows) == TCL_OK && count == 4;
    for (int i = 0; good && i < 4; i++) {
        good = Tcl_ListObjGetElements(NULL, rows[i], &count, &parts) == TCL_OK && count == 4;
        for (int j = 0; good && j < 4; j++)
            good = Tcl_GetDoubleFromObj(NULL, parts[j], &matrix->at[i][j]) == TCL_OK;
    }
    if (!good)
        tcl_error(tcl, "'%.80s' is not a matrix of 4 by 4 numbers.", Tcl_GetString(object));
    return good;
}

static int return_matrix(Tcl_Interp *tcl, struct matrix matrix)
{
    Tcl_Obj *rows[4], *parts[4];
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++)
            parts[j] = Tcl_NewDoubleObj(matrix.at[i][j]);
        rows[i] = Tcl_NewListObj(4, parts);
    }
    return tcl_return(tcl, Tcl_NewListObj(4, rows));
}

static struct matrix product(struct matrix a, struct matrix b)
{
    struct matrix result = {0};
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            for (int k = 0; k < 4; k++)
                result.at[i][j] += a.at[i][k] * b.at[k][j];
    return result;
}

static struct matrix rotation(struct vector axis, double radians)
{
    struct matrix matrix = {.at[3][3] = 1};
    for (int j = 0; j < 3; j++) {
        struct vector column = vector_rotate((struct vector){j == 0, j == 1, j == 2}, axis,
                                             cos(radians), sin(radians));
        for (int i = 0; i < 3; i++)
            matrix.at[i][j] = vector_at(column, i);
    }
    return matrix;
}

static int multiply(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    struct matrix result, next;
    if (!get_matrix(tcl, *words, &result))
        return TCL_ERROR;
    while (*++words) {
        if (!get_matrix(tcl, *words, &next))
            return TCL_ERROR;
        result = product(result, next);
    }
    return return_matrix(tcl, result);
}

/* A vector turns with the matrix, and takes no part in its translation. */
static int transform(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    struct matrix matrix;
    struct vector vector;
    double result[3];
    if (!get_matrix(tcl, words[0], &matrix) || !tcl_get_vector(tcl, words[1], &vector))
        return TCL_ERROR;
    for (int i = 0; i < 3; i++)
        result[i] = vector_dot(vector_of(matrix.at[i]), vector);
    return tcl_return(tcl, tcl_new_vector(vector_of(result)));
}

static int turn_about(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    static const char *const names[] = {"deg", "rad", "pi", NULL};
    static const double units[] = {DEGREE, 1, 180 * DEGREE};
    struct vector axis;
    double amount;
    int unit = 0;
    if (!tcl_get_vector(tcl, words[0], &axis) ||
        Tcl_GetDoubleFromObj(tcl, words[1], &amount) != TCL_OK ||
        (words[2] && Tcl_GetIndexFromObj(tcl, words[2], names, "unit", 0, &unit) != TCL_OK))
        return TCL_ERROR;
    if (vector_length(axis) == 0)
        return tcl_error(tcl, "the axis of transabout has no length.");
    return return_matrix(
        tcl, rotation(vector_scale(1 / vector_length(axis), axis), amount * units[unit]));
}

/* The rotation that takes x to the vector, by way of its latitude and then its longitude. */
static int align(Tcl_Interp *tcl, Tcl_Obj *word, bool inverse)
{
    struct vector to;
    if (!tcl_get_vector(tcl, word, &to))
        return TCL_ERROR;
    double sign = inverse ? -1 : 1;
    struct matrix up = rotation((struct vector){0, -1, 0}, sign * atan2(to.z, hypot(to.x, to.y)));
    struct matrix round = rotation((struct vector){0, 0, 1}, sign * atan2(to.y, to.x));
    return return_matrix(tcl, inverse ? product(up, round) : product(round, up));
}

static int from_x(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return align(tcl, words[0], false);
}

static int to_x(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context;
    return align(tcl, words[0], true);
}

const struct tcl_command geometry_commands[] = {
    {"getbond", bond, 2, 2, "point point"},
    {"getangle", angle, 3, 3, "point point point"},
    {"getdihedral", dihedral, 4, 4, "point point point point"},
    {"anglegrad", angle_gradient, 3, 3, "point point point"},
    {"dihedralgrad", dihedral_gradient, 4, 4, "point point point point"},
    {"transmult", multiply, 2, INT_MAX, "matrix matrix ?matrix ...?"},
    {"vectrans", transform, 2, 2, "matrix vector"},
    {"transabout", turn_about, 2, 3, "axis amount ?deg|rad|pi?"},
    {"transvec", from_x, 1, 1, "vector"},
    {"transvecinv", to_x, 1, 1, "vector"},
    {0},
};
