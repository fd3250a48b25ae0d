import pytest

from benchmarks import figures
from benchmarks.report import print_report
from benchmarks.targets import MINDGATE, STOCK, TARGETS


def missed(rounds):
    return [target.label for target in TARGETS if target.is_missed(rounds)]


def text_rounds(*pairs):
    return [{MINDGATE: {figures.TEXT: ours}, STOCK: {figures.TEXT: stock}} for ours, stock in pairs]


def test_ratios_are_taken_within_a_round_and_judged_by_their_median(capsys):
    rounds = text_rounds((230, 1), (960, 4), (600, 2))
    print_report(rounds, [])
    row = "| Interviews a second, to stock | 240 (230-300) | ≥ 250, aim 400 | MISSED |"
    assert row in capsys.readouterr().out.splitlines()
    assert missed(rounds) == ["Interviews a second, to stock"]


def test_a_missed_aim_or_a_part_that_was_left_out_is_no_failure():
    assert missed(text_rounds((300, 1))) == []


@pytest.mark.parametrize("pair", [(0, 1), (150, 0)])
def test_a_contender_that_served_nothing_meets_no_target(pair):
    assert missed(text_rounds(pair)) == ["Interviews a second, to stock"]


def test_a_figure_that_is_measured_once_is_judged_too():
    once = {MINDGATE: {figures.LARGE_CSV: 10, figures.LARGE_XLSX: 21}}
    assert missed([once, {}, {}]) == ["A survey's time in xlsx, to CSV"]
