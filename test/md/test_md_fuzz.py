"""libFuzzer on every reader of wraith-md, under ASan and UBSan.

A run is short and seeded, unless TEST_FUZZ_SECONDS gives each target a time.
"""

import gzip
import os
import re
import shlex
import shutil
import struct

import amber_system
import colvars_inputs
import lone_pair_systems
import pytest
from launch import MPICC, REPO, run
from small_system import CHARMM, DIHEDRALS, POSITIONS, WELLS, XPLOR, pdb, psf

SECONDS = int(os.environ.get("TEST_FUZZ_SECONDS", 0))
FOLDERS = ["base", "io", "topology", "readers", "colvars", "tcl", "config", "setup"]
SOURCES = [*(REPO / "test/fuzz").glob("md_*.c"), REPO / "test/md/colvars/fuzz.c"]
SOURCES += [path for folder in FOLDERS for path in (REPO / "src/md" / folder).glob("*.c")]
SOURCES += [REPO / f"src/md/output/{name}.c" for name in ["file", "log", "stream"]]
SANITIZE = ["-fsanitize=fuzzer,address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]

CMAP = "CMAP\nCA CB CB NX CB CB NX CA 4\n" + "0.1 -0.2 3e-1 0.4\n" * 4
STREAM = "read rtf card\nRESI TIP3 0\nBOND OH2 H1\nEND\nread para\nBONDS\nHT HT 0 1.5139\nreturn\n"
LISTS = "2 !NNB\n4 11\n1 1 1 1 1 1 1 2 2 2 2\n\n0 0 !NUMLP\n\n1 !NCRTERM\n1 2 3 4 2 3 4 5\n"
STRUCTURE = psf(exclusions=LISTS).replace("PSF", "PSF CMAP")
PARAMETERS = CHARMM + CMAP + "NBFIX\nOT SOD -0.1 3.2\nif 1 eq 1 then\n" + STREAM
CELL = "700 40 0 0 5 41 0 -3 4 42 1 2 3"
LABELS = "#$LABELS step a_x a_y a_z b_x b_y b_z c_x c_y c_z o_x o_y o_z s_x s_y s_z s_u s_v s_w\n"
MONTE_CARLO = f"{LABELS.split(' s_x')[0]} v_x v_y v_z\n{CELL} 9 9 9\n"
BINARY = [struct.pack(f"{order}i33d", len(POSITIONS), *POSITIONS.flat) for order in "<>"]
KEYWORDS = [
    "cellBasisVector1 40 0 0\ncellBasisVector2 0,40,0\ncellBasisVector3 {0 0 40}\nPME on\n"
    "PMEGridSizeX 48\nPMEInterpOrder 6\nPMETolerance 1e-5\nfullElectFreq 4\nnonbondedFreq 2\n",
    "extendedSystem small.xsc\nlangevin on\nlangevinTemp 300\nlangevinDamping 1\nwrapWater on\n"
    "langevinPiston on\nuseFlexibleCell yes\nuseConstantRatio yes\nsurfaceTensionTarget 10\n",
    "constraints on\nconsref small.pdb\nconsexp 4\nselectConstraints on\nselectConstrZ on\n"
    "fixedAtoms on\nlangevinFile small.pdb\nreassignFreq 10\nbinVelocities small.coor\n",
    "DCDfreq 10\nbinaryOutput no\nfirsttimestep 1e3\ncolvars off\ntwoAwayX yes\npairlistdist 14\n"
    "cutoff 11.5\nswitching off\nvelocities small.pdb\noutputEnergiesPrecision 8\n",
    "cutoff 0.9 nm\nswitchdist 8A\npairlistdist 9\nstepspercycle 6\nnonbondedFreq 3\n",
    "extendedSystem small.xsc\nPME 1\nPMEGridSpacing 2\nPMEGridSizeY 21\nPMEInterpOrder 8\n",
    "extendedSystem small.xsc\nlangevinPiston 1\nlangevinPistonTemp 1\nuseConstantArea 0\n",
    "tCouple on\ntCoupleTemp 300\nzeroMomentum yes\nvdwGeometricSigma on\nsphericalBC on\n"
    "sphericalBCCenter 0 0 0\nsphericalBCr1 9\nsphericalBCk1 1\n",
    "SMD on\nSMDFile small.pdb\neFieldOn on\neField 1 0 0\nconstraints on\nrotConstraints on\n"
    "rotConsAxis 0 0 1\nrotConsPivot 0 0 0\nrotConsVel 1\nlangevinTemp -1\n",
]
SCRIPT = (
    "colvars on\nconstantForce on\n"
    "cutoff = 12 # a comment\nPME=on#touching\ntimestep\nisset PME\nistrue PME\nnumPes\nstartup\n"
    "minimize 10\nreinitvels 300\nrescalevels 2\nrun norepeat 1e3\noutput withforces a\n"
    "reinitatoms a\nprint done\noutputName b\n"
    "cv colvar x value\ncv config x\nconsForceConfig 0 {1\t2\t3}\nstdout a\nexit\n"
)

EXTRA_BONDS = "bond 0 3 10 2 # a comment\nWALL 1 7 3 1 4\nangle 0 7 10 2 90\n"
EXTRA_BONDS += "dihedral 0 2 7 4 1.5 3 40\nimproper 10 1 8 4 7 35\n"
SITES = lone_pair_systems.small_files()
SMALL_CMAP = {"CMAP_RESOLUTION": [4], "CMAP_PARAMETER_01": [0.5] * 16}
PARM = amber_system.topology(site=True, **SMALL_CMAP)
INPCRD = amber_system.coordinates([*POSITIONS, POSITIONS[7]])

FILES = {
    "sites.prm": SITES["small.prm"],
    "sites.pdb": SITES["small.pdb"],
    "small.parm7": PARM,
    "small.rst7": INPCRD,
    "small.psf": STRUCTURE,
    "plain.psf": psf(DIHEDRALS[:1] + DIHEDRALS),
    "small.prm": PARAMETERS,
    "small.pdb": pdb(occupancy=1),
    "small.xsc": CELL,
    "small.coor": BINARY[0],
}
SEEDS = {
    "psf": [STRUCTURE, psf(types={name: 11 + index for index, name in enumerate(WELLS)})],
    "charmm": [PARAMETERS, PARAMETERS.replace("\n", "\r\n").encode("utf-8-sig")],
    "xplor": [XPLOR],
    "pdb": [pdb(), pdb(occupancy=1, beta=2).replace("END", "ENDMDL")],
    "xsc": [CELL, f"# a title\n{LABELS}{CELL} 0 0 0 0 0 0\n", MONTE_CARLO],
    "binary": [*BINARY, gzip.compress(BINARY[0], 0, mtime=0)],
    "gzip": [gzip.compress(PARAMETERS.encode(), level, mtime=0) for level in (0, 9)],
    "keywords": KEYWORDS,
    "script": [SCRIPT],
    "pulls": [pdb(occupancy=1)],
    "extra_bonds": [EXTRA_BONDS],
    "lone_pairs": [SITES["small.psf"]],
    "parmfile": [PARM, PARM + "\n"],
    "ambercoor": [INPCRD],
}
# The files of Colvars have an entry point of their own, and each is a target.
COLVARS = {name: colvars_inputs.FILES[name] for name in ["marks.pdb", "fit.xyz", "index.ndx"]}
COLVARS |= {"bias.in": colvars_inputs.EVERYTHING, "in.colvars.state": colvars_inputs.STATE}
SEEDS |= {name: [text] for name, text in COLVARS.items()}
RUNS = {**dict.fromkeys(SEEDS, 1000), "keywords": 300, "script": 200}
RUNS |= dict.fromkeys(["pulls", "extra_bonds", "lone_pairs", "parmfile", "ambercoor"], 250)
RUNS |= dict.fromkeys(COLVARS, 150)

# Words that changes of single bytes seldom reach.
WORDS = ["1e308", "1e-308", "1e30", "2147483647", "4294967297", "999999999999999999", "-1", "180"]
WORDS += ["!NUMANISO", "DRUDE", "HETATM", "9999.000", "MULT", "UB", "abort"]


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.fixture(scope="module")
def fuzzers(wraith_md, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzer")
    probe = ["clang", *SANITIZE, "-xc", "-", "-o", folder / "probe"]
    entry = "int LLVMFuzzerTestOneInput(const char *data, long size) { return 0; }"
    if not shutil.which("clang") or run(probe, stdin=entry, check=False).returncode != 0:
        pytest.skip("needs clang with libFuzzer and the sanitizers (Debian: libclang-rt-dev)")
    # With short lines, small inputs cross the end of the readers' buffer.
    flags = ["-std=c11", "-D_GNU_SOURCE", "-DTEXT_LONGEST_LINE=500", "-gline-tables-only"]
    flags += [f"-I{REPO}/src", f"-I{REPO}/include", "-O1" if SECONDS else "-O0"]
    flags += os.environ.get("TEST_FUZZ_FLAGS", "").split()
    libraries = shlex.split(run([MPICC, "-show"]).stdout)[1:]
    libraries += run(["pkg-config", "--cflags", "--libs", "tcl", "zlib"]).stdout.split()
    includes = [word for word in libraries if word.startswith("-I")]
    objects = {source: folder / source.parent.name / f"{source.stem}.o" for source in SOURCES}
    for place in {path.parent for path in objects.values()}:  # names recur among the folders
        place.mkdir()
        sources = [source for source in SOURCES if objects[source].parent == place]
        run(["clang", "-c", *SANITIZE, *flags, *includes, *sources], cwd=place, timeout=600)
    entries = ["md_readers", "fuzz"]
    for entry in entries:
        linked = [path for path in objects.values() if path.stem not in {*entries} - {entry}]
        run(
            ["clang", *SANITIZE, *flags, *linked, *libraries, "-o", f"{entry}.run"],
            cwd=folder,
            timeout=120,
        )
    return [folder / f"{entry}.run" for entry in entries]


@pytest.fixture(scope="module")
def dictionary(wraith_md, tmp_path_factory):
    names = [line.split()[0] for line in run([wraith_md, "--keywords"]).stdout.splitlines()[1:]]
    path = tmp_path_factory.mktemp("fuzzer") / "dictionary"
    lines = [f'"{word}"\n' for word in WORDS]
    path.write_text("".join(lines))
    path.with_suffix(".names").write_text("".join(lines + [f'"\\x0a{name} "\n' for name in names]))
    code = "".join(source.read_text() for source in (REPO / "src/md/colvars").glob("*.c"))
    words = {word for text in re.findall(r'"([\w ]+)"', code) for word in text.split()}
    path.with_suffix(".colvars").write_text(
        "".join(lines + [f'"{word}"\n' for word in sorted(words)])
    )
    return path


@pytest.mark.parametrize("target", SEEDS)
def test_reader_survives_fuzzing(fuzzers, dictionary, tmp_path, target):
    fuzzer = fuzzers[target in COLVARS]
    seeds = {f"corpus/seed{index}": seed for index, seed in enumerate(SEEDS[target])}
    (tmp_path / "corpus").mkdir()
    for name, content in {**FILES, **COLVARS, **seeds}.items():
        (tmp_path / name).write_bytes(as_bytes(content))
    options = {"env": {"FUZZ_TARGET": target}, "cwd": tmp_path, "timeout": SECONDS + 120}

    # A seed that was refused would leave all that follows the parser untried.
    verdicts = run([fuzzer, *seeds], **options).stdout.splitlines()
    assert "accepted" in verdicts
    assert not [line for line in verdicts if not re.match("accepted|Info|Warning|TCL", line)]

    words = dictionary.with_suffix(".names") if target in ("keywords", "script") else dictionary
    words = dictionary.with_suffix(".colvars") if target in COLVARS else words
    length = [f"-max_total_time={SECONDS}"] if SECONDS else [f"-runs={RUNS[target]}", "-seed=1"]
    limits = ["-timeout=20", "-malloc_limit_mb=128", "-close_fd_mask=1", "-print_final_stats=1"]
    limits.append("-print_funcs=0")  # the symbolizer takes longer than a short run
    log = run([fuzzer, "corpus", f"-dict={words}", *length, *limits], **options).stderr
    print(target, re.search(r"Done \d+ runs in \d+ second", log)[0])
    assert int(re.search(r"new_units_added: +(\d+)", log)[1]) > 0
