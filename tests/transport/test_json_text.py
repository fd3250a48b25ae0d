import json

from hypothesis import given
from hypothesis import strategies as st

from mindgate.transport.json_text import containers

TEXT = st.text('[]{}"\\流a')
VALUES = st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


def count(value):
    if isinstance(value, str):
        return 0
    return 1 + sum(map(count, value.values() if isinstance(value, dict) else value))


@given(VALUES, st.booleans())
def test_only_real_objects_and_arrays_are_counted(value, escaped):
    assert containers(json.dumps(value, ensure_ascii=escaped).encode()) == count(value)
