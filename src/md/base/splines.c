#include "md/base/splines.h"

#include <math.h>
#include <string.h>

/* M_k(u) = (u M_(k-1)(u) + (k - u) M_(k-1)(u - 1)) / (k - 1) */
void splines_pieces(int order, double pieces[PME_MAX_ORDER][PME_MAX_ORDER])
{
    memset(pieces, 0, PME_MAX_ORDER * sizeof *pieces);
    pieces[0][0] = 1;
    for (int k = 2; k <= order; k++)
        for (int j = k - 1; j >= 0; j--)
            for (int n = k - 1; n >= 0; n--) {
                double sum = j * pieces[j][n] + (n > 0 ? pieces[j][n - 1] : 0);
                if (j > 0)
                    sum += (k - j) * pieces[j - 1][n] - (n > 0 ? pieces[j - 1][n - 1] : 0);
                pieces[j][n] = sum / (k - 1);
            }
}

double splines_correction(int order, int size, int k)
{
    double pieces[PME_MAX_ORDER][PME_MAX_ORDER], real = 0, imaginary = 0;
    splines_pieces(order, pieces);
    /* A spline of odd order has nothing at the highest frequency; take the one beside. */
    int used = order % 2 == 1 && 2 * k == size ? k - 1 : k;
    for (int j = 0; j < order; j++) {
        real += pieces[j][0] * cos(2 * M_PI * used * j / size);
        imaginary += pieces[j][0] * sin(2 * M_PI * used * j / size);
    }
    return 1 / (real * real + imaginary * imaginary);
}
