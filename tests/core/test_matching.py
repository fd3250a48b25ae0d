import pytest
from opencc import OpenCC

from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.matching.labels import is_tick, meanings
from mindgate.core.matching.patterns import cued_items, twins, worded_item


@pytest.mark.parametrize("script", ["t2s", "s2t", "s2tw", "s2hk"])
@pytest.mark.parametrize("instrument", INSTRUMENTS.values(), ids=INSTRUMENTS)
def test_every_item_and_label_is_known_in_any_script(instrument, script):
    convert = OpenCC(script).convert
    for number, item in instrument.items.items():
        found = {worded_item(convert(text), instrument) for text in item.text.values()}
        assert found == {number if item.text["en"] else None}
        for answer, label in item.options.items():
            for words in (*label.text.values(), *label.also):
                assert meanings(convert(words), instrument, number) == (
                    {answer} if words else set()
                )


def test_a_form_without_wording_matches_nothing():
    sds = INSTRUMENTS["sds"]
    assert (worded_item("anything", sds), cued_items("anything", sds)) == (None, set())
    assert twins(sds, INSTRUMENTS["sas"]) == {}


def test_an_alert_item_is_not_known_by_its_opening_alone():
    assert worded_item("In the past week, have you been having lunch?", INSTRUMENTS["asq"]) is None


def test_a_sentence_that_starts_as_a_label_is_no_tick():
    assert is_tick("Neither agree nor disagree") and is_tick("Bothered a lot")
    assert not is_tick("Disagreements at home make me cry")
