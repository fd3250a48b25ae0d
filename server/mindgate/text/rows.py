"""What a row of the text model's input holds. It imports no library, so the networks can use it."""

from pathlib import Path

WINDOW = 96  # tokens, with [CLS] and [SEP]
VOCABULARY = Path(__file__).with_name("vocab.txt")  # google-bert/bert-base-chinese's, Apache-2.0
PAD, UNK, CLS, SEP, COMMA = 0, 100, 101, 102, 8024

# The values of the `starts` input. Indices of people would clash when Triton joins requests.
CONTINUES, STARTS_ANSWER, STARTS_PERSON = range(3)
SOMATIC_FEATURES = 8  # one for each kind of bodily complaint
