import pytest
from opencc import OpenCC

from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.matching.labels import meanings
from mindgate.core.matching.patterns import worded_item


@pytest.mark.parametrize("script", ["t2s", "s2t", "s2tw", "s2hk"])
@pytest.mark.parametrize("instrument", INSTRUMENTS.values(), ids=INSTRUMENTS)
def test_every_item_and_label_is_known_in_any_script(instrument, script):
    convert = OpenCC(script).convert
    for number, item in instrument.items.items():
        assert {worded_item(convert(text), instrument) for text in item.text.values()} == {number}
    for answer, label in enumerate(instrument.labels):
        for words in (*label.text.values(), *label.also):
            assert meanings(convert(words), instrument) == {answer}
