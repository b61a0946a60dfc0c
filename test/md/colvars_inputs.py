"""A few atoms, and Colvars' files for them."""

import numpy as np
from launch import REPO

MODULES = [
    "readers/pdb",
    *(f"base/{name}" for name in "cell collective failure fatal memory say timer".split()),
]
SOURCES = [path for folder in ["colvars", "io"] for path in (REPO / "src/md" / folder).glob("*.c")]
SOURCES += [REPO / f"src/md/{name}.c" for name in MODULES]

ATOMS = 24
RANDOM = np.random.default_rng(18)
MASS = RANDOM.uniform(1, 16, ATOMS).round(3)
POSITIONS = RANDOM.uniform(-12, 12, (ATOMS, 3)).round(3)
REFERENCE = (POSITIONS[:, [1, 2, 0]] + RANDOM.normal(3, 2, (ATOMS, 3))).round(3)
NAMES = [
    ("AB"[atom // 12], atom // 4 + 1, ["N", "CA", "C", "O"][atom % 4]) for atom in range(ATOMS)
]
BETA = [1] * 3 + [0] * 9 + [2] * 10 + [0] * 2

FILES = {
    "atoms.txt": "".join(f"{mass} {a} {b} {c}\n" for mass, (a, b, c) in zip(MASS, NAMES)),
    "marks.pdb": "REMARK marks\n"
    + "".join(
        f"{'ATOM':30}{x:8.3f}{y:8.3f}{z:8.3f}  1.00{beta:6.2f}\n"
        for (x, y, z), beta in zip(REFERENCE, BETA)
    ),
    "fit.xyz": "10\n\n" + "".join(f"C {x} {y} {z}\n" for x, y, z in REFERENCE[12:22]),
    "index.ndx": "[ First ]\n1 2\n\n[Second]\n  20 4\n5\n",
}


def colvar(name, kind, body, settings=""):
    return f"colvar {{\n name {name}\n {settings}\n {kind} {{\n{body}\n}}\n}}\n"


def listed(positions):
    return "refPositions " + " ".join(f"({x}, {y}, {z})" for x, y, z in positions) + "\n"


EVERYTHING = """colvarsTrajFrequency 1
indexFile index.ndx
colvar {
  name shape
  outputVelocity on
  rmsd {
    atoms {
      name core
      atomsFile marks.pdb
      atomsCol B
      atomsColValue 2
    }
    refPositionsFile fit.xyz
  }
  gyration {
    componentCoeff 0.5
    componentExp 2
    atoms { atomNumbersRange 1-8 }
  }
}
colvar {
  name depth
  width 0.5
  upperWall -20
  upperWallConstant 2
  distanceZ {
    main {
      indexGroup Second
      centerToReference on
      rotateToReference on
      fittingGroup { atomsOfGroup core }
      refPositionsFile marks.pdb
    }
    ref { dummyAtom (0, 0, 1) }
    axis (1, 0, 1)
  }
}
colvar {
  name twist
  dihedral {
    group1 { atomNumbers 1 2 }
    group2 {
      psfSegID A
      atomNameResidueRange CA 2-3
    }
    group3 { atomNumbers 11 }
    group4 { atomNumbers { 17 } }
  }
}
harmonic {
  colvars shape twist
  centers 1 170
  targetCenters 2 200
  targetNumSteps 4
  outputCenters on
  outputAccumulatedWork on
}
harmonicWalls {
  colvars twist
  lowerWalls 10
  upperWalls 20
  targetForceConstant 3
  targetNumSteps 1
  lambdaSchedule 0.1 0.5 1
  outputEnergy on
}
"""

STATE = """configuration {
  step 2
  units real
}
colvar {
  name shape
  x 3.5
  v 0.1
}
restraint {
  configuration {
    name harmonic1
    firstStep 1
    centers 1.25 177.5
    accumulatedWork 0.5
  }
}
restraint {
  configuration {
    name harmonicwalls1
    forceConstant 2
  }
}
"""
