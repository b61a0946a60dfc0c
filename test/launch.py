"""Start programs with a time limit, and lay MPI jobs out over real or simulated nodes.

MPICC chooses the MPI, and TEST_PREFIX names a Wraith that was built with it. MPIFC and
MPIEXEC default to MPICC's siblings.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent
PROGRAMS = REPO / "test/programs"
PREFIX = Path(os.environ.get("TEST_PREFIX", REPO / "build/prefix")).resolve()
LIBRARY = PREFIX / "lib/libwraith.so"
WITH_WRAITH = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", "-lwraith"]
MPICC = os.environ.get("MPICC", "mpicc.mpich")
MPIFC = os.environ.get("MPIFC", "mpif90".join(MPICC.rsplit("mpicc", 1)))
MPIEXEC = os.environ.get("MPIEXEC", "mpiexec".join(MPICC.rsplit("mpicc", 1)))


@dataclass(frozen=True)
class Mpi:
    """An MPI library."""

    family: str  # "mpich" or "openmpi"
    release: tuple  # the library's own version, such as (4, 0, 2)
    standard: tuple  # the version of MPI that it claims, such as (3, 1)
    is_intel: bool = False  # its release is then that of the MPICH that it comes from
    has_standard_abi: bool = False

    def __str__(self):
        name = "Open MPI" if self.is_open_mpi else "MPICH"
        name = "Intel MPI" if self.is_intel else f"{name} {'.'.join(map(str, self.release))}"
        return name + " with the standard ABI" * self.has_standard_abi

    @property
    def abi(self):
        """As configure names it."""
        return "abi" if self.has_standard_abi else self.family

    @property
    def is_open_mpi(self):
        return self.family == "openmpi"

    @property
    def simulates_nodes(self):
        """Its launcher takes each loopback address for a host."""
        return not self.is_open_mpi and not self.is_intel

    @property
    def puts_may_need_no_target(self):
        """Between simulated nodes, which share a host. Wraith then always uses its RMA."""
        return self.is_open_mpi or self.is_intel or self.release >= (5,)

    @property
    def signs_off_at_exit(self):
        """It leaves its launcher in an exit handler, after which MPI_Finalize comes too late."""
        return not self.is_open_mpi and self.release >= (5,)

    @classmethod
    def of(cls, mpicc, env=None):
        """The library behind a compiler wrapper, as its mpi.h describes it."""
        listing = subprocess.check_output(
            [mpicc, "-E", "-dM", "-x", "c", "-"],
            env={**os.environ, **(env or {})},
            input="#include <mpi.h>",
            text=True,
            timeout=60,
        )
        macros = dict(re.findall(r"#define (\w+) (.*)", listing))
        standard = int(macros["MPI_VERSION"]), int(macros["MPI_SUBVERSION"])
        if macros.get("MPI_ABI_VERSION", "").strip().isdigit():
            return cls.behind_standard_abi(mpicc, standard)
        if "OPEN_MPI" in macros:
            parts = [macros[f"OMPI_{part}_VERSION"] for part in ("MAJOR", "MINOR", "RELEASE")]
            return cls("openmpi", tuple(map(int, parts)), standard)
        parts = re.findall(r"\d+", macros["MPICH_VERSION"])[:3]
        return cls("mpich", tuple(map(int, parts)), standard, "I_MPI_VERSION" in macros)

    @classmethod
    def behind_standard_abi(cls, mpicc, standard):
        """That header is the same for all, so only the library that gets loaded can tell."""
        with tempfile.TemporaryDirectory() as folder:
            source = REPO / "test/tools/library_version.c"
            subprocess.run([mpicc, source, "-o", f"{folder}/ask"], check=True, timeout=60)
            text = subprocess.check_output([f"{folder}/ask"], text=True, timeout=60)
        if "Intel" in text:
            return cls("mpich", (3, 4), standard, True, True)
        release = tuple(map(int, re.findall(r"\d+", text)[:3]))
        return cls("openmpi" if "Open MPI" in text else "mpich", release, standard, False, True)


MPI = Mpi.of(MPICC)

# The start of every launch. Jobs have more processes than a small machine has cores.
LAUNCHER = [MPIEXEC, "--oversubscribe", "--bind-to", "none"] if MPI.is_open_mpi else [MPIEXEC]

# What a script does to run a program outside the launcher's job.
LEAVE_THE_JOB = "unset $(env | grep -E '^(OMPI_|PMI)' | grep -v ALLOW_RUN | cut -d= -f1)"

# What gives Bash the command `module`, from Environment Modules or Lmod.
MODULES = ["/usr/share/modules/init/bash", "/usr/share/lmod/lmod/init/bash"]
MODULES = next(filter(os.path.exists, MODULES), None)

MAY_HAVE_A_GPU = any(map(os.path.exists, ["/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/nvidiactl"]))

# Tests often run in a container, as root.
MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
# An MPI's hwloc would start OpenCL in every process, which takes longer than most tests.
MPI_SETTINGS["HWLOC_PLUGINS_BLACKLIST"] = "hwloc_opencl:hwloc_gl"
if not MAY_HAVE_A_GPU:
    # Nor need it ask the PCI bus or the processor, both of which are slow in a virtual machine.
    MPI_SETTINGS["HWLOC_PLUGINS_BLACKLIST"] += ":hwloc_pci:hwloc_xml_libxml"
    MPI_SETTINGS["HWLOC_COMPONENTS"] = "-linuxio,-x86"
if MPI.is_open_mpi:
    # It does without the others in the end, but first spends time looking for their networks.
    MPI_SETTINGS.update(OMPI_MCA_pml="ob1")
if MPI.is_open_mpi and MPI.release >= (5,):
    MPI_SETTINGS.update(OMPI_MCA_btl="^ofi,uct")
    # These parts write to stderr on a machine with no fast network. Debian's settings drop UCX too.
    MPI_SETTINGS.update(OMPI_MCA_btl_tcp_if_include="lo", OMPI_MCA_osc="^ucx")
elif MPI.is_intel:
    # Its waits would otherwise keep the cores, and jobs side by side would be pinned to the same.
    MPI_SETTINGS.update(I_MPI_THREAD_YIELD="2", I_MPI_SPIN_COUNT="1", I_MPI_PIN="0")
    # Looking for networks takes it seconds.
    MPI_SETTINGS.update(I_MPI_FABRICS="shm")


# The MPI library then sends all but the shortest messages by rendezvous, with the sender's help.
NOTHING_EAGER = {
    "UCX_RNDV_THRESH": 512,
    "UCX_TLS": "posix,self",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_smsc": "^cma",
}

# The MPI libraries use process_vm_readv too, and in a container have to be told not to.
MPI_IN_A_CONTAINER = {
    "UCX_TLS": "self,mm",
    "MPIR_CVAR_CH4_CMA_ENABLE": 0,
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_smsc": "^cma",
}
if MPI.is_open_mpi and MPI.release < (5,):
    # Debian turns off the one component that can then make a created window.
    MPI_IN_A_CONTAINER["OMPI_MCA_osc"] = "sm,pt2pt"
# The MPI libraries open /proc/PID/fd too.
MPI_WITH_OWN_USERS = {**MPI_IN_A_CONTAINER, "UCX_POSIX_USE_PROC_LINK": "n"}

# For a test that needs a rank outside MPI to move nothing.
NO_THREAD = {"WRAITH_PROGRESS_THREAD": 0}

# For one that counts on the ghosts serving everything, whatever the targets do.
ONLY_GHOSTS = {"WRAITH_RANKS_SERVE": 0}

# For the programs that include last_rank.h.
MALLOC = {"TEST_FLAVOUR": "malloc"}
DYNAMIC = {"TEST_FLAVOUR": "dynamic"}
THREADS = {"TEST_THREADS": 1}

needs_two_cores = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2, reason="an origin and its target must run at the same time"
)


def address_sanitizer():
    """The file of its run-time library, if Wraith was built with it."""
    listing = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True, timeout=60).stdout
    return next(iter(re.findall(r"libasan\S* => (/\S+)", listing)), None)


SANITIZER = address_sanitizer()
if SANITIZER:
    # It checks the heap only if it is loaded before the C library, which conftest.py sees to.
    MPI_SETTINGS.update(ASAN_OPTIONS="verify_asan_link_order=0:detect_leaks=0")
    MPI_SETTINGS["ASAN_OPTIONS"] += ":allocator_may_return_null=1"


@dataclass(frozen=True)
class Routes:
    """Equals a report's counts if they add up to so much within nodes, between them, and in windows
    that pass through. A target that happens to be waiting may have served any of the first two, and
    the MPI library any of the second."""

    near: int = 0
    far: int = 0
    passed: int = 0

    def __eq__(self, counts):
        native = counts["host"] - self.passed
        left = self.near - counts["direct"], self.far - counts["ghost"] - native
        return min(native, *left, *counts.values()) >= 0 and sum(left) == counts["target"]


@dataclass(frozen=True)
class Layout:
    """The shape of a job. `ranks` and `ghosts` count the processes of each node."""

    name: str
    nodes: int
    ranks: int
    ghosts: int = 1
    by_node_size: bool = False  # cut one host into nodes with WRAITH_NODE_SIZE
    short_by: int = 0  # ranks that the last node lacks
    wrapper: tuple = ()  # a command that starts the launcher

    def __str__(self):
        return self.name

    @property
    def world_size(self):
        return self.nodes * self.ranks - self.short_by

    @property
    def uses_node_size(self):
        """Only Wraith then sees the nodes."""
        return self.by_node_size or (not MPI.simulates_nodes and self.nodes > 1)

    @property
    def launcher(self):
        per_node = self.ranks + self.ghosts
        command = [*self.wrapper, *LAUNCHER, "-n", self.nodes * per_node - self.short_by]
        if self.nodes > 1 and not self.uses_node_size:
            hosts = ",".join(f"127.0.0.{node + 1}" for node in range(self.nodes))
            command += ["-launcher", "fork", "-hosts", hosts, "-ppn", per_node]
        return command

    @property
    def preload(self):
        return LIBRARY

    @property
    def settings(self):
        settings = {"WRAITH_GHOSTS": self.ghosts}
        if self.uses_node_size:
            settings["WRAITH_NODE_SIZE"] = self.ranks + self.ghosts
        elif MPI.is_intel and self.nodes > 1:
            settings["I_MPI_FABRICS"] = "shm:ofi"
        return settings

    def routes(self, operations):
        """The Routes of operations[origin][target] calls on served windows."""
        near = far = 0
        for origin, row in enumerate(operations):
            for target, count in enumerate(row):
                same_node = origin // self.ranks == target // self.ranks
                near, far = near + count * same_node, far + count * (not same_node)
        return Routes(near, far)


ONE_NODE = Layout("one_node", nodes=1, ranks=2)
TWO_NODES = Layout("two_nodes", nodes=2, ranks=1)
NODE_SIZE = Layout("node_size", nodes=2, ranks=1, by_node_size=True)
MIXED = Layout("mixed", nodes=2, ranks=2)
TWO_GHOSTS = Layout("two_ghosts", nodes=2, ranks=2, ghosts=2)


def cases(name):
    """The names in the table of cases of programs/NAME.c."""
    names = re.findall(r"\bCASE\((\w+)\)", (PROGRAMS / f"{name}.c").read_text())
    assert names, f"{name}.c has no cases"
    return names


def on(*layouts):
    """Repeats a test for each `layout`."""
    return pytest.mark.parametrize("layout", layouts, ids=str)


# Repeats a test for each `flavour` of window but the default, on a `layout` with all its routes.
flavoured = pytest.mark.parametrize(
    "flavour, layout",
    [("malloc", MIXED), ("alloc_mem", MIXED), ("dynamic", MIXED), ("shared", ONE_NODE)],
    ids=str,
)


def each_case(name, *, besides=()):
    """Repeats a test for each `case` of programs/NAME.c that has no test of its own."""
    return pytest.mark.parametrize("case", [case for case in cases(name) if case not in besides])


def all_cases(name, *, besides=()):
    """The argument that runs those cases in one job, which saves a start-up for each."""
    return ",".join(case for case in cases(name) if case not in besides)


def process_tree(root):
    """The ids of a process and its descendants, which Hydra spreads over several sessions."""
    children = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    tree = [root]
    for pid in tree:
        tree.extend(children.get(pid, []))
    return tree


def await_file(path, process):
    """Waits for a running process, or its descendants, to make a file."""
    end = time.monotonic() + 60
    while not path.exists():
        assert process.poll() is None or path.exists(), process.communicate()
        assert time.monotonic() < end, f"{path} did not appear"
        time.sleep(0.005)


def published_pids(folder):
    """The ids that a job's processes left with publish_pid of programs/board.h, in their order."""
    files = sorted(folder.glob("pid.*"), key=lambda path: int(path.suffix[1:]))
    return [int.from_bytes(path.read_bytes(), sys.byteorder) for path in files]


def run(command, *, env=None, cwd=None, stdin="", timeout=60, check=True, meanwhile=None):
    """Run a command to its end and return a CompletedProcess with its output as text.

    `env` adds to our environment, less any WRAITH_* settings. The test fails if the time runs
    out or, with `check`, if the exit status is not 0. `meanwhile` gets the running process.
    """
    command = [str(word) for word in command]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("WRAITH_")}
    added = {name: str(value) for name, value in (env or {}).items()}
    process = subprocess.Popen(
        command,
        env={**MPI_SETTINGS, **inherited, **added},
        cwd=cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    problem = None
    try:
        if meanwhile:
            meanwhile(process)
        stdout, stderr = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired:
        problem = f"still running after {timeout} s"
    finally:
        if process.poll() is None:
            for pid in process_tree(process.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
    if problem:
        stdout, stderr = process.communicate(timeout=10)
    elif check and process.returncode != 0:
        problem = f"exit status {process.returncode}"
    if problem:
        words = [f"{name}={value}" for name, value in added.items()] + command
        pytest.fail(f"{' '.join(words)}: {problem}\n{stdout[-4000:]}\n{stderr[-4000:]}", False)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def mpi_library(binary):
    """The file of the MPI that a program loads, or that LIBRARY was built with."""
    binary = PREFIX / "bin/wraith-bench" if binary == LIBRARY else binary
    found = re.search(r"libmpi(?:ch|_abi)?\.so\S* => (/\S+)", run(["ldd", binary]).stdout)
    assert found, f"{binary} finds no MPI library"
    return Path(found[1]).resolve()
