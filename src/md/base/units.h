/* The engine works in Å, fs, amu, kcal/mol, K, bar and elementary charges. The values are NAMD's,
 * so that energies and restart files agree with it. */
#ifndef MD_UNITS_H
#define MD_UNITS_H

#define COULOMB 332.0636      /* kcal Å / (mol e²) */
#define BOLTZMANN 0.001987191 /* kcal / (mol K) */

/* Femtoseconds in the natural unit of time, sqrt(amu Å² mol / kcal). Velocities are in Å/fs, so
 * m (v TIME_UNIT)² / 2 is in kcal/mol. NAMD's binary files hold v TIME_UNIT. */
#define TIME_UNIT 48.88821

/* A PDB file holds velocities in Å/ps. */
#define PDB_TIME_UNIT 1000.0

/* Piconewtons in one kcal / (mol Å). */
#define FORCE_UNIT 69.479

#define DEGREE (3.14159265358979323846 / 180)

/* Bar in one kcal / (mol Å³). */
#define PRESSURE_UNIT 6.95e4

#endif
