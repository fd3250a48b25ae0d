import pytest

from tests.scoring.in_process import run_score


@pytest.fixture
def run():
    return run_score


@pytest.fixture
def score(run, server):
    return lambda *arguments: run(*arguments, "--target", server.target)
