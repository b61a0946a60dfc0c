"""The commands that wraith-run builds in batch jobs. test_slurm.py runs those for Slurm."""

import os
import re
import shlex

import pytest
from launch import LAUNCHER, MPI, MPIEXEC, run
from stand_ins import stand_in

SCONTROL = """case "$*" in
"show config") echo "MpiDefault              = ${MPI_DEFAULT:-(null)}" ;;
"show hostnames n"*) echo "$3" | tr , '\\n' ;;
*) exit 1 ;;
esac"""
OUTSIDE = {"SLURM_JOB_NODELIST": "", "PBS_NODEFILE": "", "LSB_DJOB_HOSTFILE": ""}


def slurm(tasks, nodes="n1,n2", **more):
    return {"SLURM_JOB_NODELIST": nodes, "SLURM_TASKS_PER_NODE": tasks, **more}


@pytest.fixture
def wraith_run(prefix, tmp_path):
    stand_in(tmp_path, "scontrol", SCONTROL)
    stand_in(tmp_path, "hydra", "echo HYDRA build details:")
    stand_in(tmp_path, "orterun", "echo 'mpiexec (OpenRTE) 4.1.4'")
    path = f"{tmp_path}:{os.environ['PATH']}"

    def call(*words, env=None, **options):
        env = {**OUTSIDE, "PATH": path, "WRAITH_LAUNCHER": "hydra", **(env or {})}
        return run([prefix / "bin/wraith-run", *words], env=env, cwd=tmp_path, **options)

    return call


@pytest.fixture
def plan(wraith_run):
    """plan(options, env) gives the launcher's words before the shell, the host file and stderr."""

    def dry_run(options, env=None, program="true"):
        done = wraith_run("--dry-run", *options.split(), program, env=env)
        command, *host_file = done.stdout.splitlines()
        words = shlex.split(command)
        words = [word for word in words[: words.index("/bin/sh")] if "wraith-keeper" not in word]
        return " ".join(words), host_file[:-1], done.stderr

    return dry_run


@pytest.mark.parametrize(
    "options, env, command",
    [
        ("", slurm("30,2"), "n1:31,n2:3 -n 34"),
        ("-n 32", slurm("30,2"), "n1:31,n2:3 -n 34"),
        ("-n 10", slurm("30,2"), "n1:9,n2:3 -n 12"),
        ("-n 1", slurm("30,2"), "n1:1 -n 1"),
        ("--plain", slurm("30,2"), "n1:30,n2:2 -n 32"),
        ("", slurm("4(x2),1", "n1,n2,n3"), "n1:5,n2:5,n3:2 -n 12"),
        ("-n 5", slurm("4(x2)"), "n1:4,n2:3 -n 7"),
        ("", slurm("16", "n1"), "n1:16 -n 16"),
        ("", slurm("2(x2)", WRAITH_KEEP_RANKS=1), "n1:3,n2:3 -n 6"),
        ("-n 4", slurm("1"), "n1:3,n2:3 -n 6"),
        ("-n 4 --hosts n2", slurm("1(x2)"), "n2:4 -n 4"),
        ("-n 4 --simulate-nodes 1", slurm("1(x2)"), "127.0.0.1:4 -n 4"),
    ],
    ids=str,
)
def test_ranks_follow_slurms_tasks(plan, options, env, command):
    words, _, said = plan(options, env)
    assert (words.partition("-hosts ")[2], said) == (command, "")


def test_more_ranks_than_tasks_get_a_warning(plan):
    words, _, said = plan("-n 36", slurm("30,2"))
    assert words.endswith("n1:33,n2:5 -n 38")
    assert "36 ranks are more than the 32 tasks of this Slurm job" in said


@pytest.mark.parametrize(
    "env, message",
    [
        (slurm("2", "x[1-2]"), "cannot list the nodes 'x[1-2]'. Use --hosts"),
        (slurm("2(x"), "cannot read SLURM_TASKS_PER_NODE='2(x'"),
        (slurm("2"), "-n N"),
    ],
)
def test_an_allocation_that_cannot_be_read_is_reported(wraith_run, env, message):
    done = wraith_run("--dry-run", "true", env=env, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("variable", ["PBS_NODEFILE", "LSB_DJOB_HOSTFILE"])
def test_a_host_file_gives_the_hosts_and_their_slots(plan, tmp_path, variable):
    (tmp_path / "nodes").write_text("n2\nn2\r\n\nn1\nn2")
    assert plan("", {variable: "nodes"})[0] == "hydra -hosts n2:4,n1:2 -n 6"
    assert "more than the 4 tasks" in plan("-n 5", {variable: "nodes"})[2]


BLOCKS = "--nodes=2 --distribution=block"
GHOSTS = "--overcommit --cpu-bind=none"


@pytest.mark.parametrize(
    "options, env, words",
    [
        ("", slurm("4", "n1"), "--ntasks=4"),
        ("--plain", slurm("3,1"), "--ntasks=4"),
        ("--plain -n 2", slurm("3,1"), f"--ntasks=2 {BLOCKS} --ntasks-per-node=1"),
        ("", slurm("3,1"), f"--ntasks=6 {GHOSTS} {BLOCKS}"),
        (
            "--ghosts 1",
            slurm("2(x2)", SLURM_DISTRIBUTION="cyclic:block"),
            f"--ntasks=6 {GHOSTS} {BLOCKS}:block --ntasks-per-node=3",
        ),
        ("", slurm("2(x2)", SLURM_DISTRIBUTION="cyclic:block"), "--ntasks=4"),
        ("-n 4 -L --dist=cyclic", slurm("4(x2)"), "--dist=cyclic --ntasks=4 --nodes=2"),
        (
            "-L -mcyclic,Pack",
            slurm("1(x2)"),
            f"-mcyclic,Pack --ntasks=4 {GHOSTS} {BLOCKS},Pack --ntasks-per-node=2",
        ),
        ("-L -m -L plane=1", slurm("2(x2)"), "-m plane=1 --ntasks=4"),
        (
            "-L -mblock:cyclic",
            slurm("3,1"),
            f"-mblock:cyclic --ntasks=6 {GHOSTS} {BLOCKS}:cyclic",
        ),
        (
            "-n 2 --hosts n2,n4",
            {},
            f"--ntasks=4 {GHOSTS} {BLOCKS} --nodelist=n2,n4 --ntasks-per-node=2",
        ),
        ("-n 2", {}, "--ntasks=2 --nodes=1"),
    ],
    ids=str,
)
def test_srun(plan, options, env, words):
    command = plan(f"--launcher srun {options}", {**env, "MPI_DEFAULT": "pmix"})[0]
    assert command.partition("srun ")[2] == words


def test_intels_launcher_reaches_a_jobs_nodes_through_slurm(plan, tmp_path):
    stand_in(tmp_path, "intel", "echo 'Intel(R) MPI Library'")
    assert " I_MPI_HYDRA_BOOTSTRAP=slurm intel " in plan("--launcher intel", slurm("2,1"))[0]
    assert "BOOTSTRAP" not in plan("--launcher intel -n 2")[0]


def test_srun_gets_an_interface_to_mpi_if_nobody_has_chosen_one(plan):
    env = slurm("2", "n1", WRAITH_LAUNCHER="srun")
    ours = "pmix" if MPI.is_open_mpi else "pmi2"
    assert plan("", env)[0] == f"srun --mpi={ours} --ntasks=2"
    assert plan("", {**env, "SLURM_MPI_TYPE": "pmix"})[0] == "srun --ntasks=2"
    assert plan("-L --mpi=pmix", env)[0] == "srun --mpi=pmix --ntasks=2"


@pytest.mark.parametrize(
    "options, nodes, words",
    [
        ("-n 8", "ab", "a,b --ppn 5 --no-transfer --cpu-bind none -n 10"),
        ("-n 8 --plain", "ab", "a,b --ppn 4 --no-transfer -n 8"),
        ("-n 7 -L --cpu-bind=depth", "abc", "a,b,c --ppn 4 --no-transfer --cpu-bind=depth -n 10"),
        ("", "aaab", "a,b --ppn 4 --no-transfer --cpu-bind none -n 6"),
    ],
)
def test_pals_under_pbs(plan, program, tmp_path, options, nodes, words):
    mpiexec = stand_in(tmp_path / "pals", "mpiexec", "exit 1")
    (tmp_path / "nodes").write_text("\n".join(nodes))
    env = {"PBS_NODEFILE": "nodes", "WRAITH_LAUNCHER": mpiexec}
    assert plan(options, env, program("whereabouts")) == (f"{mpiexec} --hosts {words}", [], "")


@pytest.mark.parametrize(
    "options, env",
    [
        ("--launcher ./pals/mpiexec", {}),
        ("--launcher srun", {"MPI_DEFAULT": "cray_shasta"}),
        ("--launcher srun", {"SLURM_MPI_TYPE": "cray_shasta", "MPI_DEFAULT": "pmix"}),
        ("--launcher srun -L --mpi -L none", {"SLURM_MPI_TYPE": "pmi2"}),
    ],
    ids=str,
)
def test_without_a_guard_only_an_mpi_program_gets_ghosts(plan, program, tmp_path, options, env):
    stand_in(tmp_path / "pals", "mpiexec", "exit 1")
    script = stand_in(tmp_path, "wrapper", 'exec "$@"')

    def outcome(executable, more=""):
        command, _, said = plan(f"{options} {more}", slurm("2(x2)", **env), executable)
        return re.search(r" (-n |--ntasks=)(\d+)", command)[2], "give --ghosts 1" in said

    assert outcome(program("whereabouts")) == ("6", False)
    assert outcome(script) == outcome("env") == ("4", True)
    assert outcome(script, "--ghosts 1") == ("6", False)
    assert outcome(script, "--plain") == ("4", False)


def test_pals_cannot_follow_every_allocation(wraith_run, tmp_path):
    mpiexec = stand_in(tmp_path / "pals", "mpiexec", "exit 1")
    (tmp_path / "nodes").write_text("a\nb\nb\nb\n")
    done = wraith_run(
        "true", env={"PBS_NODEFILE": "nodes", "WRAITH_LAUNCHER": mpiexec}, check=False
    )
    assert done.returncode == 2 and "PALS would put 2 ranks on a" in done.stderr


@pytest.mark.parametrize(
    "options, words",
    [
        ("-n 4", "localhost:4 --oversubscribe -n 4"),
        ("-n 4 --hosts a,b --plain", "a:2,b:2 --oversubscribe -n 4"),
        ("-n 4 --simulate-nodes 2", "localhost:6 --oversubscribe --bind-to none -n 6"),
        ("-n 2 --ghosts 1 -L --bind-to -L core", "localhost:3 --oversubscribe --bind-to core -n 3"),
    ],
)
def test_open_mpis_launcher_binds_unless_there_are_ghosts(plan, options, words):
    assert plan(f"--launcher orterun {options}")[0] == f"orterun --host {words}"


# Starts its tasks in turn, with an empty environment. With 3 of them it binds each to one CPU.
SRUN = """for word; do case $word in --ntasks=*) tasks=${word#*=} ;; esac; done
shift $(($# - 3))
for task in $(seq 0 $((tasks - 1))); do
    cpus=$(echo $CPUS | tr ' ' ,)
    [ $tasks != 3 ] || cpus=$(echo $cpus | cut -d, -f$((1 + task)))
    env -i SLURM_PROCID=$task PATH="$PATH" taskset -c $cpus "$@"
done"""


@pytest.mark.parametrize("options, tasks", [([], "2,1"), (["--simulate-nodes=2", "-n3"], "3")])
def test_ranks_get_the_cpus_that_they_have_without_ghosts(wraith_run, tmp_path, options, tasks):
    stand_in(tmp_path, "srun", SRUN)
    allowed = sorted(os.sched_getaffinity(0))
    low, high = allowed[0], allowed[-1]
    env = slurm(tasks, CPUS=f"{high} {low} {high}", WRAITH_LAUNCHER="srun")
    done = wraith_run(*options, "grep", "Cpus_allowed:", "/proc/self/status", env=env)
    masks = [int(line.split()[1].replace(",", ""), 16) for line in done.stdout.splitlines()]
    ghost = 1 << low | 1 << high
    assert (masks, done.stderr) == ([1 << high, 1 << low, ghost, 1 << high, ghost], "")


def test_a_launcher_that_hides_the_binding_gets_a_warning(wraith_run, tmp_path):
    stand_in(tmp_path, "srun", "echo started")
    done = wraith_run("--launcher=srun", "true", env=slurm("1(x2)"))
    assert done.stdout == "started\n" and "did not say where it binds" in done.stderr


def test_an_outer_jobs_layout_is_not_passed_on(wraith_run, tmp_path):
    stand_in(tmp_path, "srun", 'echo "$MPI_LOCALNRANKS$OMPI_COMM_WORLD_LOCAL_SIZE."')
    env = slurm("2", "n1", MPI_LOCALNRANKS=1, OMPI_COMM_WORLD_LOCAL_SIZE=1)
    assert wraith_run("--launcher=srun", "true", env=env).stdout == ".\n"


def test_variables_reach_processes_that_inherit_none(wraith_run, tmp_path):
    stand_in(tmp_path, "srun", SRUN)
    passed = {"OMP_NUM_THREADS": "3", "OPENBLAS_NUM_THREADS": "1", "MKL_DYNAMIC": "it's $a b"}
    passed.update(CSP_ASYNC_CONFIG="on", WRAITH_VERBOSE="1")
    env = slurm("1", "n1", CPUS=min(os.sched_getaffinity(0)), **passed)
    lines = wraith_run("--launcher=srun", "env", env=env).stdout.splitlines()
    assert {f"{name}={value}" for name, value in passed.items()} <= set(lines)


@pytest.mark.core
@pytest.mark.parametrize("options", [["--plain"], [], ["--simulate-nodes=2"]], ids=str)
def test_ranks_are_bound_as_by_the_mpis_launcher(wraith_run, program, options):
    def places(done):
        return sorted(line.split()[:4] for line in done.stdout.splitlines())

    launcher = [word for word in LAUNCHER if word not in ("--bind-to", "none")]
    plain = places(run([*launcher, "-n", 2, program("whereabouts")]))
    ours = wraith_run(f"--launcher={MPIEXEC}", "-n2", *options, program("whereabouts"))
    assert len(plain) == 2 and places(ours) == plain
