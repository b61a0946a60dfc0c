"""The manual's recipes, on a private Slurm cluster of two nodes (scripts/on-slurm)."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from launch import LIBRARY, MODULES, MPI, MPIEXEC, REPO, mpi_library, process_tree, run

from job import Job

pytestmark = pytest.mark.long

CANNOT_RUN_HERE = 77
PMI = "pmix" if MPI.is_open_mpi else "pmi2"

# The options of a job, and the node of each of its tasks.
ONE_NODE = "--nodes=1 --ntasks=2", ["n1", "n1"]
TWO_NODES = "--nodes=2 --ntasks-per-node=2", ["n1", "n1", "n2", "n2"]
UNEVEN = "--nodes=2 --ntasks=3 --cpus-per-task=1 --distribution=block", ["n1", "n1", "n2"]
each_job = pytest.mark.parametrize(
    "options, nodes", [ONE_NODE, TWO_NODES, UNEVEN], ids=["one_node", "two_nodes", "uneven"]
)


@pytest.fixture(scope="module")
def cluster():
    """The start of a command that runs on its first node."""
    if len(os.sched_getaffinity(0)) < 2 or not MODULES:
        pytest.skip("needs two cores, and Environment Modules or Lmod")
    command = [REPO / "scripts/on-slurm", "2", "sh", "-c", "echo up; read -r _"]
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    with subprocess.Popen(command, text=True, **pipes) as holder:
        try:
            if not holder.stdout.readline():
                assert holder.wait(10) == CANNOT_RUN_HERE, holder.stderr.read()
                pytest.skip(holder.stderr.read())
            first = process_tree(holder.pid)[1]
            yield ["nsenter", f"--target={first}", "--pid", "--mount", "--net", "--uts", "--ipc"]
        finally:
            holder.kill()


@pytest.fixture
def in_job(cluster, prefix, compile_once, yielding, tmp_path):
    """in_job(options, script) runs a job script in tmp_path, with the modules available."""
    preloads = [yielding]
    if not MPI.is_open_mpi:
        preloads.append(compile_once(REPO / "test/tools/no_goodbye.c", "-shared", "-fPIC"))

    def submit(options, script, by=("salloc", "--quiet"), **keywords):
        lines = ["#!/bin/bash", "set -e", f"source {MODULES}"]
        lines += [f"module use {prefix}/share/modulefiles", script]
        (tmp_path / "job").write_text("\n".join(lines) + "\n")
        (tmp_path / "job").chmod(0o755)
        env = {"SLURM_CONF": "/run/slurm.conf", "WRAITH_REPORT": tmp_path / "report.json"}
        env.update(LD_PRELOAD=":".join(map(str, filter(None, preloads))))
        env.update(OMPI_MCA_btl_tcp_if_include="eth0", OMPI_MCA_osc="sm,pt2pt,rdma")
        env.update(I_MPI_FABRICS="shm:ofi", I_MPI_PIN=1)
        command = [*cluster, "env", f"--chdir={tmp_path}", *by, *options.split(), "./job"]
        done = run(command, env=env, **keywords)
        report = tmp_path / "report.json"
        written = json.loads(report.read_text() or "null") if report.exists() else None
        return Job(done.returncode, done.stdout, done.stderr, written)

    return submit


@each_job
@pytest.mark.parametrize(
    "start",
    [
        "wraith-run",
        "wraith-run -n $SLURM_NTASKS",
        "wraith-run --launcher srun",
        f"srun --mpi={PMI}",
        MPIEXEC,
    ],
)
def test_every_task_is_a_rank_and_a_busy_target_answers(in_job, program, options, nodes, start):
    job = in_job(options, f"module load wraith; {start} {program('progress')} lock_changes_hands")
    assert len(job.tally["operations"]) == job.report["ranks"] == len(nodes)
    assert job.report["nodes"] == len(set(nodes))
    has_ghosts = start.startswith("wraith-run") and "n2" in nodes
    assert job.report["ghosts"] == 2 * has_ghosts
    assert job.report["windows"]["served"] == (has_ghosts or "n2" not in nodes)
    assert "wraith" not in job.stderr and "srun:" not in job.stderr


@each_job
@pytest.mark.parametrize("launcher", [f"srun --mpi={PMI}", MPIEXEC])
@pytest.mark.parametrize("count", ["", "-n $SLURM_NTASKS"], ids=len)
def test_the_same_ranks_run_on_the_same_cores(
    in_job, program, tmp_path, options, nodes, launcher, count
):
    ours = f"wraith-run --launcher {shlex.quote(launcher)} {count}"
    starts = {
        "before": f"{launcher} {count}",
        "plain": f"{ours} --plain",
        "after": f"{ours} --ghosts 1",
    }
    script = "".join(f"{start} {program('whereabouts')} >{to}\n" for to, start in starts.items())
    in_job(options, f"module load wraith-tools\n{script}")
    before, plain, after = (sorted((tmp_path / to).read_text().splitlines()) for to in starts)
    assert [line.split()[2] for line in before] == nodes
    assert before == plain == after


@pytest.mark.parametrize("option", ["--distribution=cyclic", "-mplane=1", "--exact"])
def test_so_they_do_with_other_options_of_srun(in_job, program, tmp_path, option):
    srun = f"srun --mpi={PMI} {option}"
    starts = {"before": srun, "after": f"wraith-run --launcher '{srun}'"}
    script = "".join(f"{start} {program('whereabouts')} >{to}\n" for to, start in starts.items())
    in_job(TWO_NODES[0], f"module load wraith-tools\n{script}")
    before, after = (sorted((tmp_path / to).read_text().splitlines()) for to in starts)
    assert len(before) == 4 and before == after


def test_ranks_in_blocks_have_a_core_each_whatever_was_asked(in_job, program, tmp_path):
    start = "wraith-run --launcher srun --ghosts 1 -L -mcyclic -L --output=out"
    job = in_job(TWO_NODES[0], f"module load wraith; {start} {program('whereabouts')}")
    places = [tuple(line.split()[2:4]) for line in (tmp_path / "out").read_text().splitlines()]
    assert len(set(places)) == 4 and "dealt out in blocks" in job.stderr


def test_a_binding_that_is_asked_for_is_kept(in_job, program):
    start = "wraith-run --launcher srun -L --cpu-bind=map_cpu:1,0"
    job = in_job(TWO_NODES[0], f"module load wraith; {start} {program('whereabouts')}")
    assert [line.split()[3] for line in sorted(job.stdout.splitlines())] == ["1", "0", "1", "0"]


@pytest.mark.parametrize("launcher", ["srun", MPIEXEC])
@pytest.mark.parametrize("ranks, nodes", [(1, "1"), (2, "12"), (5, "11122")])
def test_another_number_of_ranks(in_job, program, launcher, ranks, nodes):
    start = f"wraith-run --launcher {launcher} -n {ranks}"
    job = in_job(TWO_NODES[0], f"module load wraith; {start} {program('whereabouts')}")
    assert [line.split()[2] for line in sorted(job.stdout.splitlines())] == [f"n{n}" for n in nodes]
    assert ("more than the 4 tasks" in job.stderr) == (ranks > 4)
    assert "srun" not in job.stderr


def test_a_layout_that_slurms_blocks_cannot_give(in_job, program):
    start = "wraith-run --launcher srun --hosts n2,n1 -n 3"
    job = in_job(TWO_NODES[0], f"module load wraith; {start} {program('whereabouts')}")
    assert [line.split()[2] for line in sorted(job.stdout.splitlines())] == ["n2", "n2", "n1"]
    assert ("may hide from MPI which share a node" in job.stderr) == (PMI == "pmi2")


def test_a_bare_preload_says_that_it_takes_tasks(in_job, program):
    job = in_job(
        TWO_NODES[0], f"srun --mpi={PMI} env LD_PRELOAD=$LD_PRELOAD:{LIBRARY} {program('ring')}"
    )
    assert (job.report["ranks"], job.report["ghosts"]) == (2, 2)
    assert job.stderr.count("the program sees 2 of its 4 processes") == 1


def test_srun_without_an_interface_to_mpi_is_found_out(in_job, program):
    script = f"module load wraith; wraith-run --launcher 'srun --mpi=none' {program('ring')}"
    job = in_job(TWO_NODES[0], script, check=False)
    assert job.returncode != 0 and "tally" not in job.stdout
    # Open MPI 4 notices by itself.
    assert re.search('MPI sees a job of 1|direct launched using "srun"', job.stderr)


@pytest.mark.parametrize("launcher", ["srun", MPIEXEC])
@pytest.mark.parametrize("nodes", ["n*", "n2"])
@pytest.mark.parametrize("command", ['exec "$0"', '"$0"; true'], ids=["exec", "status_hidden"])
def test_a_job_that_loses_the_preload_ends(in_job, program, launcher, nodes, command):
    wrapper = f"case $(hostname) in {nodes}) unset LD_PRELOAD ;; esac; {command}"
    start = f"SCANCEL_PARTITION=other wraith-run --launcher {launcher} sh -c {shlex.quote(wrapper)}"
    job = in_job(TWO_NODES[0], f"module load wraith; {start} {program('whereabouts')}", check=False)
    assert job.returncode != 0 and "rank 0" not in job.stdout
    assert "has started MPI without Wraith" in job.stderr


@pytest.mark.skipif(MPI.is_open_mpi or MPI.release < (5,), reason="this MPI cannot start again")
@pytest.mark.parametrize("start", ["srun --mpi=pmi2", "wraith-run --launcher srun --ghosts 1"])
def test_a_second_start_under_pmi_2_is_refused(in_job, program, start):
    story = f"{program('sessions')} 2 init finalize fail_to_open"
    job = in_job(ONE_NODE[0], f"module load wraith; {start} {story}")
    assert job.stdout == "done\n" * 2
    assert job.stderr.count("PMI-2 cannot start MPI again") == 2


def test_a_task_that_fails_without_mpi_leaves_the_others_alone(in_job):
    script = "case $(hostname) in n2) exit 3 ;; esac; sleep 1; echo done"
    start = f"module load wraith; wraith-run --launcher srun sh -c '{script}'"
    job = in_job(TWO_NODES[0], start, check=False)
    assert (job.returncode, job.stdout) == (3, "done\n" * 3)


def test_a_daemon_does_not_keep_a_step_with_ghosts_alive(in_job):
    daemon = "sleep 100 </dev/null >/dev/null 2>&1 & echo left"
    job = in_job(TWO_NODES[0], f"module load wraith; wraith-run --launcher srun sh -c '{daemon}'")
    assert job.stdout == "left\n" * 6


@pytest.mark.parametrize("launcher", ["srun", MPIEXEC])
def test_the_check_rings_between_the_nodes(in_job, launcher):
    said = in_job(
        TWO_NODES[0], f"module load wraith; wraith-run --check --launcher {launcher}"
    ).stdout
    assert "4 ranks on the 2 node(s) of this Slurm job" in said
    assert re.search(r"works on 2 host\(s\): n(\d) has been rung at 10.0.0.\1 on eth0", said)
    assert re.search("change +nothing", said) and said.count("a computing target answers") == 4


def test_variables_reach_tasks_to_which_slurm_exports_none(in_job):
    script = "module load wraith; OMP_NUM_THREADS=3 wraith-run --launcher 'srun --export=NONE' "
    job = in_job(TWO_NODES[0], script + "--ghosts 0 /usr/bin/printenv OMP_NUM_THREADS")
    assert job.stdout == "3\n" * 4


@pytest.mark.parametrize("start", ["wraith-run --report", f"srun --mpi={PMI}"])
def test_nwchem_in_a_batch_script(in_job, tmp_path, start):
    nwchem = shutil.which(f"nwchem.{MPI.family}")
    if not nwchem or mpi_library(nwchem) != mpi_library(LIBRARY):
        pytest.skip(f"needs an NWChem that is linked with {MPI}")
    script = "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1; module load wraith\n"
    script += f"{start} {nwchem} {REPO}/examples/nwchem/water2_tce.nw"
    job = in_job(ONE_NODE[0], script, by=["sbatch", "--wait", "--output=log"], timeout=600)
    (energy,) = re.findall(
        r"CCSD\(T\) total energy / hartree += +(\S+)", (tmp_path / "log").read_text()
    )
    assert float(energy) == pytest.approx(-152.493446933666, abs=1e-7)
    assert (job.report["ranks"], job.report["windows"]["passed_through"]) == (2, 0)
