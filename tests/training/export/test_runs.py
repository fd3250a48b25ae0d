"""How a CPU splits a batch. It keeps kernels for each count of tokens, so counts must be few."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from mindgate.text.rows import WINDOW
from mindgate.training.export.served_text import ServedText, joined, runs_of, with_filler

LENGTHS = st.lists(st.integers(3, WINDOW), min_size=1, max_size=200)


def split(lengths, lanes):
    ids = (torch.arange(WINDOW) < torch.tensor(lengths)[:, None]).int()
    somatic = torch.arange(len(lengths) * 8).view(-1, 8)
    runs = runs_of(ids, lanes, ServedText.piece_tokens)
    return [ids, somatic], runs, [with_filler(ids[rows], somatic[rows]) for rows in runs]


@given(LENGTHS, st.integers(1, 8))
def test_every_run_has_one_of_a_few_counts_of_tokens(lengths, lanes):
    _, _, pieces = split(lengths, lanes)
    counts = {int(ids.count_nonzero()) for ids, _ in pieces}
    assert counts <= set(range(32, ServedText.piece_tokens + WINDOW + 33, 32))


@given(LENGTHS, st.integers(1, 8))
def test_joining_the_runs_gives_back_the_batch(lengths, lanes):
    batch, runs, pieces = split(lengths, lanes)
    assert all(map(torch.equal, joined(pieces, runs), batch))
