"""What one request may hold."""

from collections.abc import Iterable

MAX_ANSWERS = 50
MAX_CHARACTERS = 8_000
MAX_QUESTIONS = 1_000
MAX_QUESTION_CHARACTERS = 50_000  # of wordings and answers together
MAX_UNREAD = 100
MAX_NOTE_CHARACTERS = 1_000
MAX_BATCH_FORMS = 1_000
MAX_BATCH_PEOPLE = 64
MAX_BATCH_SITTINGS = 1_000
MAX_BATCH_CHARACTERS = MAX_BATCH_PEOPLE * MAX_CHARACTERS
MIN_AGE = 5
MAX_AGE = 120

# A request past the limits is refused, but this much of it is still searched for what is urgent.
MAX_SCANNED_ROWS = 2_000
MAX_SCANNED_ANSWERS = 5_000
MAX_SCANNED_CHARACTERS = 100_000
MAX_SCANNED_IN_OVERLOAD = 2 * MAX_CHARACTERS
MAX_SKIMMED_BYTES = 1 << 17  # of one person, by a full gateway: the longest text, escaped in JSON

# A full batch of text takes half of this, so a near miss still gets an error that names its field.
MAX_REQUEST_BYTES = 4 << 20
MAX_FORM_BYTES = 1 << 19  # a full batch of forms takes a quarter of this
MAX_JSON_CONTAINERS = 50_000  # objects and arrays, of which a full batch has half as many


def within(answers: Iterable[str], characters: int) -> list[str]:
    """So many characters of the answers, each keeping its place. The longest are the ones cut."""
    kept = list(answers)
    for index in sorted(range(len(kept)), key=lambda index: len(kept[index])):
        kept[index] = kept[index][:characters]
        characters -= len(kept[index])
    return kept
