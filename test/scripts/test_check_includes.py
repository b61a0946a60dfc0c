"""scripts/check_includes.py, on small trees of sources."""

import sys

import pytest
from launch import REPO, run

SOUND = {
    "util/log.h": [],
    "util/log.c": ["util/log.h", "config.h"],
    "job/job.h": ["util/log.h"],
    "job/wait.h": ["job/job.h"],
    "job/stuck.h": ["job/wait.h"],
    "ghost/server.h": ["job/stuck.h"],
    "md/base/cell.h": [],
    "md/engine/step.h": ["md/base/cell.h"],
}


def check(folder, files):
    for name, includes in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(f'#include "{other}"\n' for other in includes))
    done = run([sys.executable, REPO / "scripts/check_includes.py", folder], check=False)
    return done.returncode, done.stderr


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND) == (0, "")


def test_a_circle_through_a_source_file_is_noticed(tmp_path):
    status, said = check(tmp_path, {**SOUND, "job/job.c": ["job/stuck.h"]})
    assert status == 1
    assert said == "a circle of includes: job/stuck -> job/wait -> job/job -> job/stuck\n"


@pytest.mark.parametrize(
    "module, other",
    [
        ("util/map", "job/job"),
        ("md/base/memory", "md/engine/step"),
        ("redirect/imports", "ghost/server"),
        ("md/engine/main", "util/log"),
        ("unlisted/part", "util/log"),
    ],
)
def test_an_include_that_does_not_point_down_is_noticed(tmp_path, module, other):
    status, said = check(tmp_path, {**SOUND, f"{module}.c": [f"{other}.h"]})
    assert (status, said) == (1, f"{module} includes {other}, which is not in an earlier part\n")
