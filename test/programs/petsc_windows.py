"""Solves a Poisson problem with PETSc, whose halo exchange goes through each kind of window.

The arguments are FLAVOUR:SYNCHRONISATION. Each solution must equal that of two-sided messages.
"""

import sys

from petsc4py import PETSc

SIDE = 24


def solve():
    matrix = PETSc.Mat().createAIJ([SIDE * SIDE] * 2, nnz=(5, 5))
    for row in range(*matrix.getOwnershipRange()):
        x, y = divmod(row, SIDE)
        matrix[row, row] = 4
        for i, j in (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1):
            if 0 <= i < SIDE and 0 <= j < SIDE:
                matrix[row, i * SIDE + j] = -1
    matrix.assemble()
    solution, source = matrix.createVecs()
    source.set(1)
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType("cg")
    solver.getPC().setType("jacobi")
    solver.setTolerances(rtol=1e-10)
    solver.solve(source, solution)
    outcome = solver.getConvergedReason() > 0, solver.getIterationNumber(), solution.norm()
    for thing in solver, solution, source, matrix:
        thing.destroy()
    return outcome


expected = solve()
assert expected[0]
options = PETSc.Options()
options["sf_type"] = "window"
for choice in sys.argv[1:]:
    options["sf_window_flavor"], options["sf_window_sync"] = choice.split(":")
    outcome = solve()
    PETSc.Sys.Print(choice, "same" if outcome == expected else f"{outcome} is not {expected}")
