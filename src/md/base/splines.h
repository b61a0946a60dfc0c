/* The cardinal B-splines of PME, for the CPU and the GPU. */
#ifndef MD_BASE_SPLINES_H
#define MD_BASE_SPLINES_H

#define PME_MAX_ORDER 8

/* Sets pieces[j][n] to the factor of w^n in M(w + j), for 0 <= w <= 1. */
void splines_pieces(int order, double pieces[PME_MAX_ORDER][PME_MAX_ORDER]);

/* The influence function's factor 1 / |b|^2, at index k of an axis of that size. */
double splines_correction(int order, int size, int k);

#endif
