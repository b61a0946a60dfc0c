"""The module files, under whichever of Environment Modules and Lmod is installed."""

import shutil

import pytest
from launch import MODULES, run

pytestmark = [pytest.mark.long, pytest.mark.skipif(not MODULES, reason="needs the command module")]

PRINT = 'echo "$(command -v wraith-run)|$LD_PRELOAD|$WRAITH_KEEP_RANKS|$MANPATH"'


def load(folder, name):
    """Returns the fields of PRINT with that module, and checks that it unloads."""
    steps = [f"source {MODULES}", f"module use {folder}", "unset MANPATH", f"module load {name}"]
    script = "\n".join([*steps, PRINT, f"module unload {name}", PRINT])
    loaded, unloaded = run(["bash", "-c", script], env={"LMOD_IGNORE_CACHE": 1}).stdout.split()
    assert unloaded.startswith("|||") and "share/man" not in unloaded
    *others, pages = loaded.split("|")
    return [*others, list(dict.fromkeys(pages.split(":")))]


def with_wraith_in(prefix):
    return [
        f"{prefix}/bin/wraith-run",
        f"{prefix}/lib/libwraith.so",
        "1",
        [f"{prefix}/share/man", ""],
    ]


def test_one_module_preloads_and_the_other_does_not(prefix):
    run_wraith, _, _, pages = expected = with_wraith_in(prefix)
    assert load(prefix / "share/modulefiles", "wraith") == expected
    assert load(prefix / "share/modulefiles", "wraith-tools") == [run_wraith, "", "", pages]


def test_a_path_that_cannot_be_preloaded_is_refused(prefix, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "two words", symlinks=True)
    script = f'source {MODULES}; module use "$0"; module load wraith; echo "$LD_PRELOAD"'
    done = run(["bash", "-c", script, moved / "share/modulefiles"], env={"LMOD_IGNORE_CACHE": 1})
    assert done.stdout == "\n" and "cannot preload" in done.stderr


def test_a_module_file_finds_its_installation(prefix, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved", symlinks=True)
    assert load(moved / "share/modulefiles", "wraith") == with_wraith_in(moved)
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/wraith").symlink_to(moved / "share/modulefiles/wraith")
    assert load(tmp_path / "linked", "wraith") == with_wraith_in(moved)
    copied = shutil.copytree(prefix / "share/modulefiles", tmp_path / "site/modules")
    assert load(copied, "wraith") == with_wraith_in(prefix)
