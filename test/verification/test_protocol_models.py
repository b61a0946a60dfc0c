"""Spin searches the models in models/, and must find every fault that is planted in them.

TEST_LARGE_MODELS=1 adds larger bounds. With pytest's -s, each search prints its number of states.
"""

import functools
import os
import re
import shutil

import pytest
from launch import MIXED, MPICC, REPO, all_cases, run
from models.quotes import drift

MODELS = REPO / "test/models"
LARGE = os.environ.get("TEST_LARGE_MODELS", "0") != "0"

# What the verifier says.
DEADLOCK = "invalid end state"
ENDLESS_WAIT = "acceptance cycle"
EXCLUSION = "assertion violated exclusion"
ORDER = "assertion violated order"
SHARING = "assertion violated sharing"
TRUST = "assertion violated trust"

# Settings of the models: NAME=NUMBER, or NAME for 1.
READER, WRITER = "watched_mode=1", "watched_mode=2"
BAD_RINGS = "rings_overtake rings_lost=255"
TIMERS = "naps long_timer"


def lock(near, far, settings=""):
    return "lock", f"first_locks first_parties={near} second_parties={far} {settings}"


def lock_all(parties, locks):
    """`parties` and `locks` have a number for each node."""
    counts = "first_parties={} second_parties={} first_locks={} second_locks={}"
    return "lock_all", counts.format(*parties, *locks)


def fine_lock_all(*shape):
    return "lock_all -DFINE_GRAIN", lock_all(*shape)[1]


def latch(parties, stripes, settings=""):
    return "latch", f"parties={parties} stripes={stripes} {settings}"


def sleep(origins, requests, settings=""):
    return "sleep", f"origins={origins} requests={requests} {settings}"


def hand_over(settings):
    return "hand_over", settings


HOLDS = {
    "lock_endless_rounds": lock(1, 1, "with_tries"),
    "lock_two_near": lock(2, 1, "with_tries rounds"),
    "lock_two_far": lock(1, 2, "rounds"),
    "near_writer_gives_way": lock(2, 1, "with_giving_way reader_awaits_reader rounds"),
    "far_writer_gives_way": lock(1, 2, "with_giving_way reader_awaits_reader rounds"),
    "giving_way_is_safe": lock(3, 0, "with_giving_way rounds"),
    "near_writer_gets_in": lock(1, 1, f"with_tries {WRITER}"),
    "near_reader_gets_in": lock(1, 1, READER),
    "far_writer_gets_in": lock(1, 1, f"{WRITER} watched_party"),
    "far_reader_gets_in": lock(1, 1, f"{READER} watched_party"),
    "lock_all_three_locks": lock_all((1, 1), (1, 2)),
    "lock_all_three_parties": lock_all((3, 0), (2, 0)),
    "latch_two_stripes": latch(3, 2),
    "latch_three_stripes": latch(2, 3),
    "latch_writer_gets_past_readers": latch(3, 1, "watched"),
    "good_rings_need_no_timer": sleep(1, 2, "with_unlocks with_stop"),
    "payloads_need_only_naps": sleep(1, 1, "with_payloads naps"),
    "ringing_again_needs_no_timer": sleep(1, 2, "ringing_again rings_overtake rings_lost=1"),
    "timers_need_no_rings": sleep(1, 2, f"{TIMERS} {BAD_RINGS} with_unlocks with_stop"),
    "hand_over_to_owner": hand_over("rounds=3 with_nesting with_vetoes"),
    "hand_over_to_two": hand_over("rounds with_other with_vetoes"),
    "beside_the_program": hand_over("rounds with_other with_vetoes with_sharing"),
    "four_offers": ("offers", "requests=4"),
    "a_mailbox_for_two": ("mailbox", "origins=2 threads=2 rounds=2"),
    "two_lessees": ("lease", "origins=2 rounds=2"),
    "a_ring_of_two": ("mail_ring", "threads=2 rounds=2"),
    "five_barriers": ("fence", "rounds=5"),
}

HOLDS_AT_LARGE = {
    "a_mailbox_for_three": ("mailbox", "origins=3 threads=2 rounds=3"),
    "hand_over_to_two_twice": hand_over("rounds=2 with_other with_nesting with_vetoes"),
    "lock_three_near_endless": lock(3, 0, "with_tries"),
    "lock_two_far_with_tries": lock(1, 2, "with_tries rounds"),
    "giving_way_twice": lock(3, 0, "with_giving_way rounds=2"),
    "giving_way_on_two_nodes": lock(2, 1, "with_giving_way with_tries rounds"),
    "lock_four_parties": lock(2, 2, "rounds"),
    "near_writer_among_three": lock(3, 0, f"with_tries {WRITER}"),
    "near_reader_among_three": lock(3, 0, f"with_tries {READER}"),
    "far_writer_among_three": lock(2, 1, f"{WRITER} watched_party=2"),
    "lock_all_one_ghost": lock_all((2, 1), (2, 0)),
    "lock_all_two_ghosts": lock_all((2, 1), (1, 1)),
    "lock_all_fine_grain": fine_lock_all((1, 1), (1, 1)),
    "latch_three_by_three": latch(3, 3),
    "latch_four_parties": latch(4, 1, "watched"),
    "good_rings_two_origins": sleep(2, 1, "with_unlocks with_stop"),
    "good_rings_three_requests": sleep(1, 3, "with_unlocks with_stop"),
    "ringing_again_with_payloads": sleep(
        1, 2, "ringing_again rings_overtake rings_lost=2 with_payloads"
    ),
    "timers_two_origins": sleep(2, 1, f"{TIMERS} {BAD_RINGS} with_unlocks with_stop"),
    "timers_everything": sleep(
        1, 2, f"{TIMERS} {BAD_RINGS} ringing_again with_unlocks with_payloads with_stop"
    ),
}

# Each is a case that holds, and one fault.
FAULTS = {
    "waiter_announced_late": ("lock_endless_rounds", DEADLOCK),
    "leaver_looks_first": ("lock_endless_rounds", DEADLOCK),
    "leaver_does_not_ring": ("lock_endless_rounds", DEADLOCK),
    "halves_swapped": ("lock_endless_rounds", SHARING),
    "readers_pass_queue": ("lock_two_near", ORDER),
    "never_gives_way": ("near_writer_gives_way", DEADLOCK),
    "turns_pass": ("giving_way_is_safe", DEADLOCK),
    "keeps_later_locks": ("lock_all_three_locks", DEADLOCK),
    "writer_ignores_readers": ("latch_two_stripes", EXCLUSION),
    "reader_stays_counted": ("latch_two_stripes", DEADLOCK),
    "drop_clears_all": ("latch_two_stripes", EXCLUSION),
    "any_order": ("latch_two_stripes", DEADLOCK),
    "writer_backs_off": ("latch_writer_gets_past_readers", ENDLESS_WAIT),
    "unlock_owes_ring": ("good_rings_need_no_timer", DEADLOCK),
    "wait_owes_ring": ("good_rings_need_no_timer", ENDLESS_WAIT),
    "ring_before_message": ("good_rings_need_no_timer", DEADLOCK),
    "rings_drained_before_sleep": ("good_rings_need_no_timer", DEADLOCK),
    "stop_unrung": ("good_rings_need_no_timer", DEADLOCK),
    "sleeps_through_payload": ("payloads_need_only_naps", ENDLESS_WAIT),
    "keeps_trusting": ("timers_need_no_rings", TRUST),
    "no_barrier": ("hand_over_to_owner", EXCLUSION),
    "never_looks_again": ("hand_over_to_owner", EXCLUSION),
    "kept_is_ignored": ("hand_over_to_owner", EXCLUSION),
    "nobody_wakes": ("hand_over_to_two", DEADLOCK),
    "veto_does_not_wait": ("beside_the_program", ORDER),
    "sleeps_unannounced": ("hand_over_to_owner", DEADLOCK),
    "sleeps_right_after_start": ("hand_over_to_owner", DEADLOCK),
    "claim_is_two_steps": ("four_offers", EXCLUSION),
    "recalled_do_not_wait": ("four_offers", ORDER),
    "offers_pass_the_ghost": ("four_offers", ORDER),
    "nothing_is_parked": ("four_offers", ORDER),
    "offers_during_recall": ("four_offers", EXCLUSION),
    "never_recalls": ("four_offers", DEADLOCK),
    "nobody_holds": ("a_mailbox_for_two", DEADLOCK),
    "taken_back_blindly": ("a_mailbox_for_two", EXCLUSION),
    "taken_in_two_steps": ("a_mailbox_for_two", EXCLUSION),
    "never_taken_back": ("a_mailbox_for_two", DEADLOCK),
    "granted_before_marking": ("two_lessees", EXCLUSION),
    "revoked_once": ("two_lessees", EXCLUSION),
    "used_in_two_steps": ("two_lessees", EXCLUSION),
    "slot_claimed_in_two_steps": ("a_ring_of_two", EXCLUSION),
    "claimed_slots_are_not_awaited": ("a_ring_of_two", EXCLUSION),
    "slots_never_taken_back": ("a_ring_of_two", DEADLOCK),
    "count_is_not_seen_last": ("five_barriers", ORDER),
    "early_value_is_dropped": ("five_barriers", DEADLOCK),
    "any_barrier_counts": ("five_barriers", ORDER),
}

# What the protocols do not promise. docs/internals/verification.md lists these.
LIMITS = {
    "a_try_is_lapped": (lock(1, 1, "with_tries try_may_be_lapped"), EXCLUSION),
    "an_overtaken_unlock_needs_the_timer": (
        sleep(1, 1, "ringing_again naps rings_overtake with_unlocks"),
        DEADLOCK,
    ),
    "an_overtaken_stop_needs_the_timer": (
        sleep(1, 1, "ringing_again naps rings_overtake with_stop"),
        DEADLOCK,
    ),
}

if LARGE:
    HOLDS.update(HOLDS_AT_LARGE)


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    """verifier("NAME FLAGS") compiles models/NAME.pml, once."""
    for tool in "spin", "gcc":
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")

    @functools.lru_cache(maxsize=None)
    def compile_verifier(model):
        name, *defines = model.split()
        folder = tmp_path_factory.mktemp(name)
        for part in MODELS.glob("*.pml"):
            shutil.copy(part, folder)
        run(["spin", *defines, "-a", f"{name}.pml"], cwd=folder)
        # With stuttering, a fair search takes a proper end for an endless wait.
        flags = ["-DNOSTUTTER", "-DNFAIR=3", "-DMEMLIM=3800"]
        flags += ["-O1" if LARGE else "-O0"]
        run(["gcc", "-w", *flags, "pan.c", "-o", "pan"], cwd=folder, timeout=300)
        return folder / "pan"

    return compile_verifier


@pytest.fixture
def search(verifier):
    """search(model, settings) returns the first error, or None if a complete search finds none."""

    def search_model(model, settings, *options):
        pan = verifier(model)
        env = dict((word.split("=") + ["1"])[:2] for word in settings.split())
        code = pan.with_suffix(".c").read_text() + pan.with_suffix(".m").read_text()
        assert not [name for name in env if f'setting("{name}")' not in code]
        bounds = ["-m5000000", "-w24"] if LARGE else ["-m400000", "-w20"]
        # A search for endless waits under a fair scheduler overlooks deadlocks, so it comes second.
        waits = model == "sleep" or "watched" in settings
        for kind in [[], ["-a", "-f"]] if waits else [[]]:
            command = [pan, "-n", *bounds, *kind, *options]
            said = run(command, env=env, cwd=pan.parent, timeout=900).stdout
            states = re.search(r"(\S+) states, stored", said)
            print(f"{states and states[1]} states: {model} {' '.join(kind)} {settings}")
            error = re.search(r"^pan:1: (.*) \(at depth", said, flags=re.M)
            if error:
                return error[1]
            assert "errors: 0" in said, said
            assert not re.search("not completed|too small|out of memory|MEMLIM", said), said
        return None

    return search_model


@pytest.mark.parametrize("case", HOLDS)
def test_holds(search, case):
    assert search(*HOLDS[case]) is None


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_fault_is_found(search, fault):
    case, error = FAULTS[fault]
    model, settings = HOLDS[case]
    assert search(model, f"{settings} {fault}") == error


@pytest.mark.parametrize("limit", LIMITS)
def test_known_limit_is_found(search, limit):
    case, error = LIMITS[limit]
    assert search(*case) == error


def test_an_incomplete_search_fails(search):
    with pytest.raises(AssertionError, match="depth too small"):
        search(*HOLDS["latch_three_stripes"], "-m50")


def drift_after(file=None, old="", new=""):
    """The differences between models and code, after an edit to one file."""
    paths = [path for path in (REPO / "src").rglob("*.[ch]") if REPO / "src/md" not in path.parents]
    sources = {str(path.relative_to(REPO)): path.read_text() for path in paths}
    if file:
        assert old in sources[file]
        sources[file] = sources[file].replace(old, new)
    models = {path.name: path.read_text() for path in MODELS.glob("*.pml")}
    return drift(models, sources, onlookers=["src/target/lock_holder.c"])


def test_the_models_follow_the_code():
    differences = drift_after()
    assert not differences, "\n".join(["change the model, then its quotes:", *differences])


@pytest.mark.parametrize(
    "file, old, new, noticed",
    [
        ("src/target/win_lock.h", "departures == ticket", "departures >= ticket", True),
        ("src/target/latch.h", "if (writing) {", "if (writing) { atomic_load(&other);", True),
        ("src/ghost/lock_server.c", "lock_server_step", "lock_server_look", True),
        ("src/ghost/idle.c", "prctl(", "latch_drop(l, 0); prctl(", True),
        (
            "src/target/latch.h",
            "if (writing) {",
            "if (writing)\n{ /* atomic_load( */ count++;",
            False,
        ),
    ],
    ids=["condition", "new_step", "renamed", "new_user", "harmless"],
)
def test_drift_is_noticed(file, old, new, noticed):
    assert (drift_after(file, old, new) != drift_after()) == noticed


def test_the_win_lock_at_full_width(tmp_path):
    source = REPO / "test/unit/win_lock.c"
    run([MPICC, "-D_GNU_SOURCE", f"-I{REPO}/src", source, "-o", tmp_path / "win_lock"])
    assert run([tmp_path / "win_lock"], check=False).returncode == 0


@pytest.mark.only_ghosts
def test_an_unlock_rings_before_it_returns(served, program):
    """What `unlock_owes_ring` plants, in the library. With so many threads for each rank, no ghost
    has a core on which it would stay awake."""
    env = {"OMP_NUM_THREADS": os.cpu_count()}
    served(MIXED, program("unlock_rings", "-rdynamic"), all_cases("unlock_rings"), env=env)
