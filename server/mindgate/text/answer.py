"""One answer, cleaned once. Its word boundaries and original positions are found on demand."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from mindgate.text import words
from mindgate.text.cleaning import clean, origins


@dataclass(frozen=True)
class Answer:
    original: str
    text: str  # cleaned

    def is_boundary(self, position: int) -> bool:
        """Whether jieba starts or ends a word at this position in `text`."""
        before = bisect_left(self._runs, (position,))
        start, end = self._runs[before - 1] if before else (0, 0)
        if position >= end:
            return True
        if start not in self._boundaries:
            lengths = map(len, words.cut(self.text[start:end]))
            self._boundaries[start] = set(accumulate(lengths, initial=start))
        return position in self._boundaries[start]

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in what the caller sent."""
        return self._origins[start], self._origins[end - 1] + 1

    def dropped_before(self, position: int) -> str:
        """What cleaning removed between `text[position - 1]` and `text[position]`."""
        if not 0 < position < len(self.text):
            return ""
        return self.original[self._origins[position - 1] + 1 : self._origins[position]]

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        return [run.span() for run in words.RUN.finditer(self.text)]

    @cached_property
    def _boundaries(self) -> dict[int, set[int]]:
        """A cache of the word boundaries in each run of text, by where the run starts."""
        return {}

    @cached_property
    def _origins(self) -> list[int]:
        return origins(self.original)


def read_answer(original: str) -> Answer:
    return Answer(original, clean(original))
