"""Packs Wraith, its MPI, their libraries and the test systems, for a node that has none of them."""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
NAME = "wraith-bundle"
LARGEST = 50 << 20

PROGRAMS = ["bin/wraith-md", "bin/wraith-md-kernels", "bin/wraith-bench", "bin/wraith-run"]
PROGRAMS += [f"libexec/wraith/wraith-{name}" for name in ("guard", "keeper", "summarise")]
PROGRAMS += ["libexec/wraith/wraith-plain.so"]
TOOLS = ["bash", "mktemp", "realpath", "rm", "timeout"]

# These go in libc/, which a node uses only if its own C library is older: the GPU's driver and the
# toolkit may need a newer one.
RUNTIME = re.compile(r"(ld-linux|lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+)\.so)")
FOR_THE_DRIVER = ["libdl.so.2", "librt.so.1", "libpthread.so.0", "libutil.so.1"]


def output(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def find(program: str) -> Path:
    path = shutil.which(program)
    if not path:
        sys.exit(f"bundle: cannot find {program}.")
    return Path(path).resolve()


def libraries_of(file: Path) -> dict[str, Path]:
    """By the name that the loader looks for."""
    paths = re.findall(r"(/\S+) \(0x", output("ldd", file))
    return {Path(path).name: Path(path) for path in paths}


def copy_binary(file: Path, to: Path, search_path: str = "") -> dict[str, Path]:
    """Returns the libraries that it needs. A library with no path of its own has its program's."""
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, to)
    to.chmod(0o755)
    if not to.read_bytes().startswith(b"\x7fELF"):
        return {}
    output("strip", "--strip-debug", to)
    if search_path:
        output("patchelf", "--force-rpath", "--set-rpath", search_path, to)
    elif output("patchelf", "--print-rpath", to).strip():
        output("patchelf", "--remove-rpath", to)
    return libraries_of(file)


def launcher_of(prefix: Path) -> Path:
    version = output(prefix / "bin/wraith-run", "--version")
    found = re.search(r"\(mpich, (\S+)\)", version)
    if not found:
        sys.exit(f"bundle: it needs a build for MPICH, and this is {version.strip()}.")
    return find(found[1])


def copy_programs(prefix: Path, root: Path) -> dict[str, Path]:
    launcher = launcher_of(prefix)
    programs = {Path(name).name: prefix / name for name in PROGRAMS}
    programs.update({name: find(name) for name in TOOLS})
    programs.update(mpiexec=launcher, hydra_pmi_proxy=launcher.with_name("hydra_pmi_proxy"))
    needed = copy_binary(prefix / "lib/libwraith.so", root / "lib/libwraith.so")
    for name, file in programs.items():
        needed.update(copy_binary(file, root / "bin" / name, "$ORIGIN/../lib"))
    # These run while the others are being fitted to the node.
    for name, program in {
        "bash": "bash",
        "patchelf": "patchelf",
        "python3": sys.executable,
    }.items():
        needed.update(copy_binary(find(program), root / "libexec" / name))
    return needed


def copy_libraries(needed: dict[str, Path], root: Path) -> None:
    needed.update({name: needed["libc.so.6"].with_name(name) for name in FOR_THE_DRIVER})
    for name, file in needed.items():
        if RUNTIME.match(name):
            (root / "libc").mkdir(exist_ok=True)
            shutil.copy(file, root / "libc" / ("ld.so" if name.startswith("ld-") else name))
        else:
            copy_binary(file, root / "lib" / name)
    # UCX opens this by name, and without it would copy long messages twice.
    if "libuct.so.0" in needed:
        for module in needed["libuct.so.0"].parent.glob("ucx/libuct_cma.so.0"):
            copy_binary(module, root / "lib/ucx" / module.name)


def copy_scripts(root: Path) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    unused = ["__pycache__", "test", "config-*", "*-packages", "ensurepip", "idlelib", "lib2to3"]
    unused += ["pydoc_data", "sitecustomize.py", "tkinter"]
    shutil.copytree(library, root / "lib" / library.name, ignore=shutil.ignore_patterns(*unused))
    (root / "scripts").mkdir()
    for name in ("visit.py", "settle_in.py"):
        shutil.copy(REPOSITORY / "scripts/bundle" / name, root / "scripts")
    for name in ("benchmark.py", "references.py"):
        shutil.copy(REPOSITORY / "apps/pme-rma" / name, root / "scripts")
    shutil.copy(REPOSITORY / "scripts/bundle/run", root)
    shutil.copy(REPOSITORY / "LICENSE", root)


def copy_systems(systems: Path, root: Path) -> None:
    unused = shutil.ignore_patterns("gromacs", "forces-ewald*", "*-unminimised.pdb", "*.py")
    shutil.copytree(systems, root / "systems", ignore=unused)
    output("chmod", "-R", "u+w", root / "systems")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./quickstart bundle", description=__doc__)
    add = parser.add_argument
    add("file", nargs="?", type=Path, default=REPOSITORY / f"build/{NAME}.tar.gz")
    add("--prefix", type=Path, default=REPOSITORY / "build/prefix", help="where Wraith is")
    add("--systems", type=Path, help="the folder with dhfr, apoa1 and the other test systems")
    options = parser.parse_args()
    systems = options.systems or REPOSITORY.parent / "shared/md-systems"
    if options.systems and not (systems / "apoa1").is_dir():
        sys.exit(f"bundle: {systems} has no folder apoa1.")
    if not (options.prefix / PROGRAMS[0]).exists():
        sys.exit(f"bundle: {options.prefix} has no wraith-md.")

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, NAME)
        copy_libraries(copy_programs(options.prefix, root), root)
        copy_scripts(root)
        if systems.is_dir():
            copy_systems(systems, root)
        else:
            print("bundle: no test systems, so it will use made-up water. See --systems.")
        output(
            "tar", "-caf", options.file.absolute(), "-C", scratch, "--owner=0", "--group=0", NAME
        )
    size = options.file.stat().st_size
    if size > LARGEST:
        sys.exit(f"bundle: {options.file} takes {size >> 20} MiB, more than {LARGEST >> 20}.")
    print(
        f"{options.file}: {size / (1 << 20):.1f} MiB. Unpack it on the node and start {NAME}/run."
    )


if __name__ == "__main__":
    main()
