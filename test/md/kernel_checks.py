"""What the tests of the CPU's kernels and of the GPU's share."""

from launch import REPO

SOURCE = REPO / "src"
MEMORY = [SOURCE / "md/base/memory.c", SOURCE / "md/base/fatal.c"]
DEMO = ["--demo", 1536, "--seed", 1]


def verdicts(output):
    """{(sample, kernel): its worst error over the limit} from the table of --check."""
    rows = [line.split() for line in output.splitlines() if line.endswith(("ok", "FAILED"))]
    return {(row[0], row[1]): max(map(float, row[2:5])) for row in rows}


def assert_all_agree(output, kernels, samples):
    table = verdicts(output)
    assert len({sample for sample, _ in table}) == samples
    assert len(table) == samples * len({"reference", *kernels})
    assert max(table.values()) <= 1
