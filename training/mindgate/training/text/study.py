"""Trains networks on some of the people, and runs them on the others."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import torch

from mindgate.text.cleaning import clean
from mindgate.text.rows import WINDOW
from mindgate.training.papers.vae import augment
from mindgate.training.reader.material import written_interviews
from mindgate.training.text.calibrating import Outputs
from mindgate.training.text.data import Integers, Person, scales_in, scores_of
from mindgate.training.text.fit import Epoch, Run, Sample, State, Written, fit
from mindgate.training.text.network import Network
from mindgate.training.text.passages import Bases, Passages, window_count
from mindgate.training.text.recipes import Recipe
from mindgate.training.text.splits import folds_of, others
from mindgate.training.workspace import Workspace, say

EXCERPTS = (1, 2, 3, 5)  # answers
_VALIDATION_PARTS = 9  # one of them validates, as in the paper's 8:1:1


class Study:
    """The workspace must be these people's own. `start` is a compact network's weights to adapt."""

    def __init__(
        self,
        people: Sequence[Person],
        bases: Bases,
        seed: int,
        workspace: Workspace,
        start: State | None = None,
        seen_before: Collection[str] = (),  # digests of the people whom `start` learnt from
    ) -> None:
        self.people = people
        self.truth = scores_of(people)
        self.scales = scales_in(self.truth)
        self.bases = bases
        self.seed = seed
        self.workspace = workspace
        self.start = start
        self.seen_before = seen_before
        self._passages: dict[object, Passages] = {}

    def cross_validate(self, recipe: Recipe, folds: Sequence[Integers], name: str) -> Outputs:
        """Every person's outputs, from the network that did not train on them."""
        found = []
        for number, fold in enumerate(folds, 1):
            key: tuple[object, ...] = ("outputs", self.seed, recipe, fold.tolist())
            if self.start:
                key += ("adapted",)
            if (saved := self.workspace.load(key)) is None:
                outputs = self._held_out(recipe, fold, f"{name}, fold {number}/{len(folds)}")
                saved = {column: torch.tensor(values) for column, values in vars(outputs).items()}
                self.workspace.save(key, saved)
            found.append(Outputs(**{column: values.numpy() for column, values in saved.items()}))
        return Outputs.join(found)

    def fit(
        self,
        recipe: Recipe,
        training: Integers,
        label: str,
        validation: Integers | None = None,
        scales: Sequence[int] = (),
    ) -> tuple[Network, list[Epoch]]:
        scales = scales or self.scales
        if recipe.patience and validation is None:
            validation = training[folds_of(self.truth[training], _VALIDATION_PARTS, self.seed)[0]]
            training = np.setdiff1d(training, validation)
        sample = self._sample(recipe, training)
        if recipe.vae:
            say(f"{label}: training the VAE")
            synthetic = augment(
                [self.people[i] for i in training], self.bases.bert, self.seed
            ).people
            sample = Sample(
                [*sample.interviews, *self.passages(recipe).of(synthetic, synthetic=True)],
                scores_of([*(self.people[i] for i in training), *synthetic]),
            )
        watched = None if validation is None else self._sample(recipe, validation)
        written = self._written(recipe) if recipe.written_weight else None
        start = self.start if recipe.architecture.compact else None
        keeps_other = len(self.scales) == 1
        run = Run(recipe, scales, sample, watched, written, start, self.seed, label, keeps_other)
        key = ("training", self.seed, recipe, scales, training.tolist())
        return fit(run, self.passages(recipe), self.workspace, key)

    def outputs(self, recipe: Recipe, network: Network, people: Integers) -> Outputs:
        """For each whole interview, and for random excerpts of it."""
        random = np.random.default_rng(self.seed)
        rows = []
        for person, whole in zip(people, self._sample(recipe, people).interviews, strict=True):
            rows.append((person, 0, whole))
            for size in (size for size in EXCERPTS if size < len(whole)):
                chosen = random.choice(len(whole), size, replace=False)
                rows.append((person, size, [whole[index] for index in chosen]))
        owners, excerpts, interviews = zip(*rows, strict=True)
        windows = [*map(window_count, interviews)]
        scores, _ = network.predict(interviews)
        return Outputs(np.array(owners), np.array(excerpts), np.array(windows), scores)

    def passages(self, recipe: Recipe) -> Passages:
        parts = recipe.architecture
        new = Passages(self.bases, parts, self.workspace)
        return self._passages.setdefault((parts.compact, parts.layers, parts.fine_tuned), new)

    def _held_out(self, recipe: Recipe, fold: Integers, label: str) -> Outputs:
        def tested(scales: Sequence[int]) -> Outputs:
            network, _ = self.fit(recipe, others(len(self.people), fold), label, scales=scales)
            return self.outputs(recipe, network, fold)

        if not recipe.single_task:
            return tested(self.scales)
        phq9, gad7 = tested([0]), tested([1])
        phq9.scores[:, 1] = gad7.scores[:, 1]
        return phq9

    def _sample(self, recipe: Recipe, rows: Integers) -> Sample:
        people = [*map(_cut_off, self.people)] if recipe.one_window else self.people
        # Everybody is read at once, so that the saved states suit any split.
        interviews = self.passages(recipe).of(people)
        return Sample([interviews[row] for row in rows], self.truth[rows])

    def _written(self, recipe: Recipe) -> Written:
        """They teach that a denied, past or borrowed symptom is none, however it is divided."""
        people = [
            Person(tuple(answer.text for answer in each.answers), each.phq9, each.gad7)
            for each in written_interviews()
        ]
        joined = [replace(person, answers=("".join(person.answers),)) for person in people]
        passages = self.passages(recipe)
        return Written(passages.of(people, True), passages.of(joined, True), scores_of(people))


def _cut_off(person: Person) -> Person:
    """A Chinese character is one token."""
    return replace(person, answers=("".join(map(clean, person.answers))[: WINDOW - 2],))
