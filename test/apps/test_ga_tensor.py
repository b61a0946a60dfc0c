"""wraith-ga-tensor against numpy.einsum, with and without Wraith."""

import json
import os

import pytest
from launch import MIXED, MPICC, NODE_SIZE, ONE_NODE, PREFIX, TWO_NODES, on, run

TENSOR = PREFIX / "bin/wraith-ga-tensor"
RAGGED = ("--occupied=4", "--virtual=5", "--tile=3")

pytestmark = pytest.mark.skipif(
    not TENSOR.exists(), reason=f"configure found no Global Arrays and OpenBLAS for {MPICC}"
)


def check_against_einsum(expression, folder):
    numpy = pytest.importorskip("numpy")
    a, b, c = (numpy.load(folder / f"{name}.npy") for name in "abc")
    assert a.all() and b.all()
    expected = numpy.einsum(expression, a, b)
    assert c.shape == expected.shape
    assert numpy.array_equal(c, expected)


@on(ONE_NODE, TWO_NODES)
@pytest.mark.parametrize("variant", ["blocking", "prefetch"])
def test_contraction(mpirun, tmp_path, layout, variant):
    job = mpirun(layout, TENSOR, *RAGGED, f"--variant={variant}", "--verify", "--json", "--dump=t")
    job.check_all_served(layout)
    check_against_einsum("ijcd,cdab->ijab", tmp_path / "t")

    result = json.loads(job.stdout)
    assert result["correct"] and result["wraith"]
    assert (result["tasks"], result["flops"]) == (2**6, 2 * 4**2 * 5**4)
    seconds = result["seconds"]
    paid = seconds["wall"] * result["cores"]
    assert result["efficiency"] == pytest.approx(2 * seconds["compute"] / paid, rel=1e-4)
    assert job.stderr == ""


@pytest.mark.parametrize(
    ("expression", "permutes"),
    [
        ("cdij,abcd->ijab", False),  # both operands transposed
        ("ijcd,cdab->abij", False),  # the operands change places
        ("kia,kaj->kij", False),  # a batch of products
        ("ikac,kjcb->ijab", True),
        ("ijad,dkbc->ijkabc", True),
        ("iiab,bcj->ja", True),  # a diagonal, and sums within one operand
        ("ia,jb->ijab", True),  # nothing is summed
        ("ia,ia->", False),
        (",ai->ia", True),
        ("ja, ai", False),
    ],
)
def test_expression(prefix, tmp_path, expression, permutes):
    done = run([TENSOR, expression, *RAGGED, "--verify", "--json", "--dump", tmp_path])
    check_against_einsum(expression, tmp_path)
    assert (json.loads(done.stdout)["seconds"]["permute"] > 0) == permutes


def test_without_wraith(prefix, tmp_path):
    """Odd sizes give MPICH 4.0 the unaligned windows that it corrupts."""
    arguments = ["--occupied=3", "--virtual=5", "--tile=4", "--verify", "--dump", tmp_path]
    done = run([prefix / "bin/wraith-run", "-n2", "--plain", TENSOR, *arguments, "--cores=7"])
    check_against_einsum("ijcd,cdab->ijab", tmp_path)
    assert "without Wraith: ranks 2, helpers 0, cores 7" in done.stdout
    assert "result       correct" in done.stdout


@on(ONE_NODE, NODE_SIZE, MIXED)
def test_ghosts_are_paid_for(mpirun, layout):
    result = json.loads(mpirun(layout, TENSOR, "ia,aj", *RAGGED, "--json", "--verify").stdout)
    assert result["helpers"] == layout.nodes
    assert result["cores"] == min(len(os.sched_getaffinity(0)), layout.world_size + layout.nodes)


def test_verify_notices_one_wrong_element(prefix, tmp_path):
    source = """#include <cblas.h>
        #include <dlfcn.h>
        void cblas_dgemm(CBLAS_ORDER o, CBLAS_TRANSPOSE s, CBLAS_TRANSPOSE t, int m, int n, int k,
                         double x, const double *a, int p, const double *b, int q, double y,
                         double *c, int r)
        {
            __typeof__(cblas_dgemm) *real = dlsym(RTLD_NEXT, "cblas_dgemm");
            real(o, s, t, m, n, k, x, a, p, b, q, y, c, r);
            c[0] += m * n * k == 1;
        }"""
    faulty = tmp_path / "faulty.so"
    run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", faulty], stdin=source)
    command = [TENSOR, "ik,kj", *RAGGED, "--verify", "--json"]
    done = run(command, env={"LD_PRELOAD": faulty}, check=False)
    assert done.returncode == 1
    assert json.loads(done.stdout)["correct"] is False
    assert "differs from an independent computation" in done.stderr


def test_timed_run_repeats_and_shows_progress(prefix):
    done = run([TENSOR, "ia,aj", *RAGGED, "--seconds=0.3", "--progress", "--json"])
    result = json.loads(done.stdout)
    assert result["tasks"] > 8 and result["seconds"]["wall"] >= 0.3
    assert "contracting:" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("ijab", 2, "needs two operands"),
        ("ia,ab,bj->ij", 2, "unexpected ',bj->ij'"),
        ("ia,aj->ik", 2, "'k' of the result is in neither operand"),
        ("ia,aj->ii", 2, "'i' is in the result twice"),
        ("abcdefghi,i", 2, "at most 8 indices"),
        ("--tile=0", 2, "--tile must be a whole number"),
        ("--preset=mp2", 2, "ccsd or triples"),
        ("--seconds=1 --verify", 2, "no whole result"),
        ("--virtual=1000000", 1, "GiB of memory"),
        ("--virtual=200 --tile=200", 1, "smaller --tile"),
        ("i,i --dump=/dev/null/t", 1, "cannot make the folder"),
    ],
)
def test_refusal(prefix, arguments, status, message):
    done = run([TENSOR, *arguments.split()], check=False)
    assert done.returncode == status
    assert message in done.stderr


def test_one_rank_refuses_for_all(mpirun):
    job = mpirun(ONE_NODE, TENSOR, "--bogus", check=False)
    assert job.returncode == 2
    assert job.stderr.count("unknown option '--bogus'") == 1
