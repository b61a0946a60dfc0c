"""Erroneous calls that the MPI library carries out: the same result, and a diagnosis if verbose."""

import pytest
from launch import MPI, ONE_NODE, TWO_NODES, all_cases, on

pytestmark = pytest.mark.core

VERBOSE = {"WRAITH_VERBOSE": 1}
ONLY_OPEN_MPI = ["the_window_is_freed_in_an_epoch", "any_datatype_is_taken"]
EVERY_CASE = all_cases("tolerated", besides=[] if MPI.is_open_mpi else ONLY_OPEN_MPI)
DIAGNOSES = [
    "not all of which rank 1 has attached",
    "where nothing is attached",
    "an operation on rank 1, which it has not locked",
    "a flush of rank 1, which it has not locked",
    "an accumulate between elements of different types",
    "a fetch of 24000 bytes into a buffer of 12000",
    *(["MPI_Win_free while a lock is held", "of several types"] if MPI.is_open_mpi else []),
]


def diagnoses(job):
    return [line for line in job.stderr.splitlines() if "accepts an erroneous call" in line]


@on(ONE_NODE, TWO_NODES)
def test_they_pass_in_silence(served, layout):
    assert served(layout, "tolerated", EVERY_CASE).stderr == ""


@on(ONE_NODE, TWO_NODES)
def test_each_is_diagnosed_if_verbose(served, layout):
    text = "\n".join(diagnoses(served(layout, "tolerated", EVERY_CASE, env=VERBOSE)))
    assert [diagnosis for diagnosis in DIAGNOSES if diagnosis not in text] == []


@on(ONE_NODE, TWO_NODES)
def test_only_operations_that_miss_the_attachments_are_diagnosed(served, layout):
    job = served(layout, "tolerated", "attachments_in_any_order", 25, env=VERBOSE)
    assert len(diagnoses(job)) == 25
