"""Lone pairs, the added forces and the ensembles in one run."""

import lone_pair_systems
import pytest
from md_checks import CELL, check_same_run, end_of

# Atom 4 of the liquid and atom 12 of the small system are lone pairs.
FORCES = """\
extraBonds on; extraBondsFile extra.txt
SMD on; SMDFile marked.pdb; SMDk 3; SMDVel 0.01; SMDDir 2 1 -2
constantForce on; consForceFile marked.pdb; consForceScaling 0.01
eFieldOn on; eField 0.1 -0.2 0.05; eFieldFreq 5
fixedAtoms on; fixedAtomsFile marked.pdb; fixedAtomsCol B
colvars on; colvarsConfig bias.in
tclForces on
tclForcesScript {
    addatom 4; addatom 12
    proc calcforces {} {
        loadcoords at
        set way [vecsub $at(12) $at(4)]
        addenergy [expr {0.05 * [veclength $way]**2}]
        addforce 4 [vecscale 0.1 $way]; addforce 12 [vecscale -0.1 $way]
    }
}
nonbondedFreq 2; fullElectFrequency 2; COMmotion yes; seed 1
stochRescale on; stochRescaleTemp 300; stochRescalePeriod 0.1; stochRescaleFreq 4
langevinPiston on; langevinPistonTemp 300; langevinPistonPeriod 400
"""
BIAS = """\
colvar {{
  name size
  gyration {{ atoms {{ atomNumbersRange 1-{count} }} }}
}}
harmonic {{
  colvars size
  centers {size}
  targetCenters {target}
  targetNumSteps 100
  forceConstant 20
}}
"""
SYSTEMS = {
    "liquid": (lone_pair_systems.liquid_files, lone_pair_systems.LIQUID + "waterModel tip4\n", 12),
    "one_patch": (lone_pair_systems.small_files, CELL + "PME on; PMEGridSpacing 1.5\n", 3),
}


@pytest.fixture(params=SYSTEMS)
def combined(small, request):
    make_files, keywords, size = SYSTEMS[request.param]
    files = make_files()
    records = [line[:54] for line in files["small.pdb"].splitlines() if line.startswith("ATOM")]
    count = len(records)
    files["marked.pdb"] = "".join(
        f"{record}{n % 300 in (1, 4):6.2f}{n == 2:6.2f}\n" for n, record in enumerate(records, 1)
    )
    files["extra.txt"] = f"bond 3 {count - 1} 0.2 4\ndihedral 0 11 {count // 2} {count - 2} 1 60\n"
    files["bias.in"] = BIAS.format(count=count, size=size, target=size + 1)

    def simulate(commands, *args, **options):
        script = f"{keywords}timestep 0.5\n{FORCES}{commands}"
        return small(script, *args, files=files, **options)

    simulate("minimize 20; reinitvels 300; output warm", "--gpu", "off")
    return simulate


def test_restart_on_other_ranks_continues_the_run(combined):
    whole = combined("restartFreq 13; reinitatoms warm; run 24", "--gpu", "off")
    expected = end_of(whole)
    rest = "colvarsInput out.restart; firsttimestep 13; reinitatoms out.restart; run 4; run 7"
    check_same_run(expected, end_of(combined(rest, "--gpu", "off", ranks=3, nodes=2)))
