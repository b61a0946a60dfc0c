"""./quickstart, in a copy of the sources and with stand-ins for the package manager."""

import json
import os
import shutil

import pytest
from launch import MPICC, MPIEXEC, REPO, run
from stand_ins import stand_in

# quickstart builds this in place of Wraith, whose own build test_distribution.py covers. It has
# the same commands and variables, and installs the Wraith under test.
SMALL_PROJECT = {
    "configure.ac": """
AC_INIT([wraith], [0])
AM_INIT_AUTOMAKE([foreign])
AC_ARG_VAR([MPICC], [])
AC_ARG_VAR([MPIEXEC], [])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""",
    "Makefile.am": """
all-local:
\techo "$(MPICC)" >built
install-exec-local:
\tmkdir -p $(prefix) $(libdir) && cp built $(libdir) && ln -sfn $(TESTED)/bin $(bindir)
""",
}


class Machine:
    """A checkout that holds only the scripts, and a PATH that holds only what a test puts there."""

    def __init__(self, folder, checkout="wraith"):
        self.bin = folder / "bin"
        self.log = folder / "log"
        self.checkout = folder / checkout
        self.bin.mkdir()
        self.log.touch()
        self.checkout.mkdir()
        shutil.copy(REPO / "quickstart", self.checkout)
        shutil.copytree(REPO / "scripts", self.checkout / "scripts")
        for name in ["bash", "cat", "dirname", "env"]:
            (self.bin / name).symlink_to(shutil.which(name))

    def as_debian(self, missing=(), user=0, sudo=False, apt_status=0):
        stand_in(self.bin, "id", f"echo {user}")
        stand_in(self.bin, "apt-get", f'echo "$AS_ROOT$*" >>"{self.log}"; exit {apt_status}')
        query = f'case " {" ".join(missing)} " in *" $3 "*) exit 1 ;; esac; echo "<installed>"'
        stand_in(self.bin, "dpkg-query", query)
        if sudo:
            stand_in(self.bin, "sudo", 'AS_ROOT="sudo " exec "$@"')
        return self

    def quickstart(self, *args, env=None, **options):
        env = {"PATH": self.bin, "MPICC": "", **(env or {})}
        return run([self.checkout / "quickstart", *args], env=env, **{"check": False, **options})

    @property
    def apt_calls(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_nothing_is_installed_if_nothing_is_missing(machine):
    assert machine.as_debian().quickstart("deps").returncode == 0
    assert machine.apt_calls == []


@pytest.mark.parametrize("user, lead", [(0, ""), (1000, "sudo ")])
def test_missing_packages_are_installed_once_each(machine, user, lead):
    machine.as_debian(["mpich", "libglobalarrays-dev", "shellcheck"], user, sudo=True)
    assert machine.quickstart("deps").returncode == 0
    assert machine.apt_calls == [
        f"{lead}update",
        f"{lead}install --yes --no-install-recommends mpich libglobalarrays-dev shellcheck",
    ]


def test_new_packages_make_earlier_builds_configure_again(machine):
    stamp = machine.checkout / "build/configured-with"
    stamp.parent.mkdir()
    stamp.write_text("MPICC=mpicc\n")
    machine.as_debian().quickstart("deps")
    assert stamp.read_text() == "MPICC=mpicc\n"
    machine.as_debian(["tcl-dev"]).quickstart("deps")
    assert stamp.read_text() == ""


def test_chosen_mpi_replaces_debians(machine):
    done = machine.as_debian(["mpich", "libmpich-dev"]).quickstart("deps", env={"MPICC": "mympicc"})
    assert (done.returncode, machine.apt_calls) == (0, [])


def test_without_sudo_the_command_for_root_is_given(machine):
    done = machine.as_debian(["libtool"], user=1000).quickstart("run")
    assert (done.returncode, machine.apt_calls) == (1, [])
    assert "As root, run: apt-get install libtool\n" in done.stderr


def test_failed_installation_stops_the_run_which_needs_no_test_packages(machine):
    done = machine.as_debian(["libtool", "nwchem-mpich"], apt_status=100).quickstart("run")
    assert done.returncode == 1
    assert done.stderr.endswith("could not install libtool\n")


def test_other_systems_are_told_what_is_missing(machine):
    for name in ["cc", "make", "autoreconf", "automake", "python3", "mpicc"]:
        stand_in(machine.bin, name, "exit 0")
    stand_in(machine.bin, "pkg-config", "exit 1")
    done = machine.quickstart("run")
    assert done.returncode == 1
    assert done.stderr.endswith("Debian packages: libtool libhwloc-dev\n")


def test_matrix_goes_on_after_a_failure_and_says_what_it_skips(machine):
    done = machine.as_debian(["mpich", "openmpi-bin"], apt_status=100).quickstart("matrix")
    assert done.returncode == 1
    assert [call.split()[-1] for call in machine.apt_calls[1::2]] == ["mpich", "openmpi-bin"]
    assert done.stdout.splitlines()[-7:] == [
        "debian-mpich: FAILED",
        "debian-openmpi: FAILED",
        "conda-mpich: skipped, because neither micromamba nor conda is on PATH",
        "conda-openmpi: skipped, because neither micromamba nor conda is on PATH",
        "intel: skipped, because python3 is not on PATH",
        "abi-mpich: skipped, because python3 is not on PATH",
        "abi-intel: skipped, because python3 is not on PATH",
    ]


def test_matrix_does_not_skip_an_mpi_that_was_named(machine):
    done = machine.as_debian().quickstart("matrix", "conda-mpich")
    assert done.returncode == 1
    assert done.stdout.endswith("FAILED, because neither micromamba nor conda is on PATH\n")


@pytest.mark.parametrize("conda", ["micromamba", "conda"])
def test_matrix_asks_conda_forge_only(machine, conda):
    stand_in(machine.bin, conda, f'echo "$*" >"{machine.checkout}/asked"; exit 1')
    (machine.bin / "rm").symlink_to(shutil.which("rm"))
    done = machine.as_debian().quickstart("matrix", "conda-openmpi")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "conda-openmpi: FAILED")
    asked = (machine.checkout / "asked").read_text()
    assert "--override-channels --channel conda-forge openmpi=5 " in asked


def test_path_that_libtool_cannot_handle_is_explained(tmp_path):
    done = Machine(tmp_path, "my code").as_debian().quickstart("run")
    assert done.returncode == 1
    assert f"cannot handle the path '{tmp_path}/my code'" in done.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "usage:"),
        (["build"], "unknown command 'build'"),
        (["lint", "src"], "no arguments"),
        (["matrix", "debian-mpich", "lam"], "'lam' is neither"),
    ],
)
def test_mistakes_are_explained(machine, arguments, message):
    done = machine.quickstart(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_checkout_configured_in_place_gets_to_the_comparison_and_the_tests(machine, prefix):
    checkout = machine.as_debian().checkout
    shutil.copy(REPO / "autogen.sh", checkout)
    for name, text in SMALL_PROJECT.items():
        (checkout / name).write_text(text)
    path = f"{machine.bin}:{os.environ['PATH']}"
    env = {"PATH": path, "MPICC": MPICC, "MPIEXEC": MPIEXEC, "TESTED": prefix}
    run(["sh", "-c", "./autogen.sh && ./configure"], env=env, cwd=checkout, timeout=600)

    brief = ["--json", "--nodes=2", "--sample-ms=1", "point-to-point"]
    done = machine.quickstart("run", *brief, env=env, timeout=600, check=True)
    assert "Running 'make distclean' to undo: ./configure" in done.stderr
    output = json.loads(done.stdout)
    assert output["correct"]
    assert output["layouts"][0]["results"][0]["wraith"] > 0

    done = machine.quickstart("md", "--demo=1", "--steps=0", env=env, timeout=600, check=True)
    assert "on 2 ranks\n" in done.stdout
    assert "\nENERGY:       0 " in done.stdout

    failing = "import os\ndef test(): assert 0, os.environ['TEST_PREFIX']\n"
    (checkout / "test_failing.py").write_text(failing)
    done = machine.quickstart("test", "--tb=line", env=env, timeout=600)
    assert done.returncode == 1
    assert f"AssertionError: {checkout}/build/prefix" in done.stdout
    assert (checkout / "build/prefix/lib/built").read_text() == f"{MPICC}\n"
