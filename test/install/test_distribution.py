"""From a git clone to a tarball, and from each to an installation that outlives its sources."""

import json
import os
import re
import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from launch import MPICC, MPIEXEC, MPIFC, REPO, run
from stand_ins import stand_in

from job import fits_nodes

QUICK = ["CFLAGS=-O0", "--disable-dependency-tracking", "--without-cuda"]
LEAST = [*QUICK, "--disable-md", "--disable-ga-tensor"]
TOOLS = [f"MPICC={MPICC}", f"MPIEXEC={MPIEXEC}", f"MPIFC={MPIFC}"]
MAINTAINERS_TOOLS = r"(python|perl|m4|aclocal|auto(conf|header|make|m4te|reconf)|libtoolize)[-.\d]*"
FROM_AUTOTOOLS = r"configure|Makefile\.in|aclocal\.m4|config\.h\.in|build-aux/.*|m4/l[it].*\.m4"


def git(*arguments, cwd):
    return run(["git", *arguments], cwd=cwd).stdout.splitlines()


def make(*arguments, cwd, env=None):
    command = ["make", f"--jobs={len(os.sched_getaffinity(0))}", *arguments]
    # Root could write to the folders that distcheck makes read-only.
    as_user = ["setpriv", "--bounding-set=-dac_override"]
    if shutil.which("setpriv") and run([*as_user, "true"], check=False).returncode == 0:
        command = as_user + command
    return run(command, cwd=cwd, env=env, timeout=900).stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """An environment in which Autotools and Python fail, and a file that lists the attempts."""
    folder = tmp_path_factory.mktemp("bare")
    attempts = folder / "attempts"
    attempts.touch()
    for directory in map(Path, os.get_exec_path()):
        for tool in directory.glob("*"):
            if re.fullmatch(MAINTAINERS_TOOLS, tool.name):
                stand_in(folder, tool.name, f'echo "$0 $*" >>"{attempts}"; exit 127')
    return SimpleNamespace(env={"PATH": f"{folder}:{os.environ['PATH']}"}, attempts=attempts)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree's tracked files, configured in place with the fewest parts."""
    if not (REPO / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("clone")
    source = folder / "source"
    tracked = {name for name in git("ls-files", cwd=REPO) if (REPO / name).exists()}
    for name in tracked:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPO / name, source / name)
    run(["./autogen.sh"], cwd=source, timeout=300)
    run(["./configure", *TOOLS, *LEAST, f"--prefix={folder}/prefix"], cwd=source, timeout=300)
    return SimpleNamespace(source=source, prefix=folder / "prefix", tracked=tracked)


def make_tarball(clone, folder):
    litter = clone.source / "test/md/__pycache__/conftest.pyc"
    litter.parent.mkdir()
    litter.touch()
    make("dist", cwd=clone.source)
    shutil.rmtree(litter.parent)
    (made,) = clone.source.glob("wraith-*.tar.gz")
    return Path(shutil.move(str(made), folder))


@pytest.fixture(scope="module")
def tarball(clone, tmp_path_factory):
    """It is made after a sample of each kind of thing that a build leaves among the sources."""
    make("src/util/libwraith_la-log.lo", "wraith-keeper", "wraith-run", cwd=clone.source)
    return make_tarball(clone, tmp_path_factory.mktemp("tarball"))


def check_main_job(prefix, tmp_path):
    bench = prefix / "bin/wraith-bench"
    command = [bench, "compare", "--json", "--nodes=2", "--sample-ms=1", "point-to-point"]
    comparison = json.loads(run(command, timeout=300).stdout)
    assert comparison["correct"]
    assert comparison["layouts"][0]["results"][0]["wraith"] > 0
    check_served(prefix, tmp_path, bench, "--sample-ms=1", "latency")


def check_served(prefix, tmp_path, *command):
    launcher = [prefix / "bin/wraith-run", "-n2", "--simulate-nodes=2", "--report=report.json"]
    done = run([*launcher, *command], cwd=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert fits_nodes(report, 2)
    assert report["windows"]["passed_through"] == 0
    return done.stdout


def check_contents(tarball, clone):
    with tarfile.open(tarball) as archive:
        names = {member.name.partition("/")[2] for member in archive if not member.isdir()}
    assert {name for name in names if not re.fullmatch(FROM_AUTOTOOLS, name)} == clone.tracked


def check_git_ignores_the_rest(clone):
    git("init", "--quiet", cwd=clone.source)
    assert set(git("ls-files", "--others", "--exclude-standard", cwd=clone.source)) == clone.tracked
    shutil.rmtree(clone.source / ".git")


def check_smoke_tests(output):
    """`output` is that of `make check` and `make installcheck`."""
    for way, runs in [("preloaded", 2), ("static", 2), ("linked", 1)]:
        assert output.count(f"PASS: {way} on 2 node(s): direct=2 far=4 ") == runs


def unpack(tarball, folder):
    run(["tar", "-xf", tarball], cwd=folder)
    (source,) = folder.glob("wraith-*")
    return source


def debians_layout(target):
    """The library is then not in PREFIX/lib."""
    return [f"--prefix={target}", f"--libdir={target}/lib/machine"]


def install_by_way_of(stage, target, *, cwd, env):
    make("install", f"DESTDIR={stage}", cwd=cwd, env=env)
    assert not target.exists()
    shutil.copytree(f"{stage}{target}", target, symlinks=True)
    make("uninstall", f"DESTDIR={stage}", cwd=cwd, env=env)
    assert files_in(stage) == set()


def test_tarball_holds_every_file_and_no_litter(clone, tarball):
    check_contents(tarball, clone)
    check_git_ignores_the_rest(clone)


def test_the_library_is_packaged_without_autotools_or_python(tarball, bare, tmp_path):
    """What the long tests below do in three builds, for the fewest parts and in one."""
    source, folder, target = unpack(tarball, tmp_path), tmp_path / "build", tmp_path / "prefix"
    folder.mkdir()
    there = {"cwd": folder, "env": bare.env}
    run(["chmod", "-R", "a-w", source])
    try:
        run([source / "configure", *TOOLS, *LEAST, *debians_layout(target)], timeout=300, **there)
        output = make("check", **there)
        install_by_way_of(tmp_path / "stage", target, **there)
        check_smoke_tests(output + make("installcheck", **there))
        make("distclean", **there)
    finally:
        run(["chmod", "-R", "u+w", source])
    assert files_in(folder) == set()
    assert bare.attempts.read_text() == ""
    shutil.rmtree(source)
    shutil.rmtree(folder)
    check_main_job(target.rename(tmp_path / "moved"), tmp_path)


@pytest.mark.long
def test_distcheck_passes_without_autotools_or_python(clone, tarball, bare):
    """It builds out of tree from read-only sources, and tries DESTDIR, uninstall and distclean."""
    flags = f"DISTCHECK_CONFIGURE_FLAGS={' '.join(LEAST)}"
    output = make("distcheck", flags, cwd=clone.source, env=bare.env)
    assert "ready for distribution" in output
    check_smoke_tests(output)
    assert bare.attempts.read_text() == ""
    (clone.source / tarball.name).unlink()


@pytest.mark.long
def test_installation_from_the_tarball_needs_no_sources(prefix, tarball, bare, tmp_path):
    source, target = unpack(tarball, tmp_path), tmp_path / "prefix"
    there = {"cwd": source, "env": bare.env}
    run(["./configure", *TOOLS, *QUICK, *debians_layout(target)], timeout=300, **there)
    install_by_way_of(tmp_path / "stage", target, **there)
    assert bare.attempts.read_text() == ""
    shutil.rmtree(source)

    assert files_in(target / "bin") >= files_in(prefix / "bin")
    target = target.rename(tmp_path / "moved")
    check_main_job(target, tmp_path)
    if (prefix / "bin/wraith-md").exists():
        demo = [target / "bin/wraith-md", "--demo=1", "--steps=2", "--gpu=off"]
        assert "\nENERGY:       2 " in check_served(target, tmp_path, *demo)


# This one takes the clone apart, so it comes last.
@pytest.mark.long
def test_installation_from_the_clone_needs_no_sources(clone, tmp_path):
    make("install", cwd=clone.source)
    check_contents(make_tarball(clone, tmp_path), clone)
    check_git_ignores_the_rest(clone)
    make("distclean", cwd=clone.source)
    left = files_in(clone.source) - clone.tracked
    assert {
        name for name in left if not re.fullmatch(f"{FROM_AUTOTOOLS}|autom4te.*", name)
    } == set()
    shutil.rmtree(clone.source)
    check_main_job(clone.prefix.rename(tmp_path / "moved"), tmp_path)
