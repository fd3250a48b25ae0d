"""One turn of each contender. It runs alone: the last one's processes have ended."""

import multiprocessing
import os
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

from benchmarks import figures as named
from benchmarks import inputs, servers
from benchmarks.figures import Figures
from benchmarks.inputs import People
from benchmarks.peers.setting import Setting
from benchmarks.scenarios import Scenarios
from benchmarks.servers import Server
from benchmarks.timing import THREADS
from mindgate.models.dass21 import CNN
from mindgate.models.manifest import Manifest
from mindgate.models.text import TEXT
from mindgate.triton.repository import ModelFolder
from mindgate.triton.tritonserver import tuning


class Part(StrEnum):
    TEXT = "text"
    MODEL = "model"
    IDLE = "idle"
    GATEWAY = "gateway"
    FORMS = "forms"
    MIXED = "mixed"
    INTERFACES = "interfaces"
    FILES = "files"


Step = tuple[Part, Callable[[Server], Figures]]


class Samples:
    """Each has the file's spread of lengths, in a size that takes its contender some seconds."""

    def __init__(self, everyone: People, stock: int) -> None:
        self.everyone = everyone
        sizes = (max(1, stock // 2), stock, 6 * stock, 20 * stock)
        chosen = (inputs.representative(everyone, size) for size in sizes)
        self.stock_idle, self.stock, self.ten_layers, self.idle = chosen


@dataclass(frozen=True)
class Turns:
    scenarios: Scenarios
    samples: Samples
    parts: Collection[Part]
    repository: Path
    cache: Path
    scratch: Path
    bert: Path | None
    settings: dict[str, Setting] = field(default_factory=dict)  # the fastest, for each peer

    def stock(self) -> Figures:
        each = self.scenarios
        steps = self._wanted(
            (Part.IDLE, partial(each.one_interview, people=self.samples.stock_idle)),
            (Part.TEXT, partial(each.interviews, people=self.samples.stock)),
            (Part.FORMS, each.batched_forms),
            (Part.FORMS, each.single_forms),
        )
        if not steps:
            return {}
        bert = self._built("stock.pt", "benchmarks.stock.export:export")
        arguments = str(self.repository / CNN.name), str(bert)
        with servers.module("stock", "benchmarks.stock.gateway", *arguments) as server:
            return self._measure(server, steps)

    def peer(self) -> Figures:
        figures, samples = {}, self.samples
        if Part.TEXT in self.parts:
            model = self._built("ten-layers-int8.onnx", "benchmarks.peers.export:ten_layers")
            figures[named.TEXT] = self._peer(
                "ten-layer", [model], samples.stock, samples.ten_layers
            )
        if Part.MODEL in self.parts:
            figures[named.MODEL] = self._peer(
                "compact", self._compact, samples.idle, samples.everyone
            )
        return figures

    def mindgate(self) -> Figures:
        each, everyone, figures = self.scenarios, self.samples.everyone, Figures()
        # The model comes first and single forms last, next to what they are compared with.
        if Part.MODEL in self.parts:
            seconds = self._in_process("seconds_to_infer", self._torchscript)
            figures[named.MODEL] = len(everyone) / seconds
        if Part.GATEWAY in self.parts:
            somatic = TEXT.read_calibration(self.manifest.calibration).somatic
            seconds = self._in_process("cpu_seconds_to_prepare", somatic)
            figures[named.PREPARE] = 1000 * seconds / len(everyone)
            with servers.one_worker(self.repository) as server:
                each.warm_up(server)
                figures |= each.one_worker(server, everyone)
        if steps := self._wanted(
            (Part.IDLE, partial(each.one_interview, people=self.samples.idle)),
            (Part.IDLE, partial(each.long_interview, people=self.samples.idle)),
            (Part.TEXT, partial(each.interviews, people=everyone)),
            (Part.MIXED, partial(each.forms_beside_text, people=everyone)),
            (Part.FORMS, each.batched_forms),
            (Part.FORMS, each.screen_over_http),
            (Part.FORMS, each.screen),
            (Part.FORMS, each.single_forms),
        ):
            with servers.mindgate(self.repository) as server:
                figures |= self._measure(server, steps)
        return figures

    def limit(self) -> Figures:
        figures = Figures()
        if Part.FORMS in self.parts:
            with servers.module("echo", "benchmarks.echo") as server:
                figures |= self.scenarios.single_forms(server)
        if Part.MODEL in self.parts:
            everyone, precision = self.samples.everyone, self.manifest.precision.value
            tokens = sum(map(len, inputs.token_windows(everyone))) / len(everyone)
            rate = _apart("benchmarks.matrix:tokens_a_second", precision)
            figures[named.MODEL] = rate / tokens
        return figures

    @property
    def manifest(self) -> Manifest:
        return ModelFolder(self.repository / TEXT.name).manifests()[0]

    @property
    def _torchscript(self) -> Path:
        folder = ModelFolder(self.repository / TEXT.name)
        return folder.path / str(folder.versions()[0]) / "model.pt"

    @cached_property
    def _compact(self) -> Sequence[Path]:
        """Not kept between runs, since the shipped weights may have changed."""
        return list(_apart("benchmarks.peers.export:compact", self.scratch))

    def _wanted(self, *steps: Step) -> list[Step]:
        return [step for step in steps if step[0] in self.parts]

    def _measure(self, server: Server, steps: Sequence[Step]) -> Figures:
        if any(part is not Part.FORMS for part, _ in steps):
            self.scenarios.warm_up(server)
        figures, weighings = Figures(), [server.memory()]
        for _, scenario in steps:
            figures |= scenario(server)
            weighings.append(server.memory())
        return figures | {
            named.RSS: max(memory.rss for memory in weighings),
            named.PSS: max(memory.pss for memory in weighings),
            named.READY: server.seconds_to_ready,
        }

    def _peer(self, name: str, models: Sequence[Path], tuned_on: People, people: People) -> float:
        if name not in self.settings:
            windows = inputs.token_windows(tuned_on)
            self.settings[name] = _apart("benchmarks.peers.runtime:fastest", models, windows)
        arguments = self.settings[name], inputs.token_windows(people), self._at_least
        seconds: float = _apart("benchmarks.peers.runtime:seconds_to_encode", *arguments)
        return len(people) / seconds

    def _in_process(self, function: str, how: object) -> float:
        people = [list(person.answers) for person in self.samples.everyone]
        with patch.dict(os.environ, tuning(THREADS) | os.environ):  # as the backend is started
            return float(_apart(f"benchmarks.in_process:{function}", people, how, self._at_least))

    @property
    def _at_least(self) -> float:
        """Work in one process varies less than a server under load."""
        return self.scenarios.seconds * 2 / 3

    def _built(self, name: str, builder: str) -> Path:
        """These depend on the public BERT alone, so they are kept between runs."""
        path = self.cache.resolve() / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            _apart(builder, path, self.bert)
        return path


def _apart(function: str, *arguments: object) -> Any:
    """Call module:function in a new process. A framework here would lower a server's PSS."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, function, *arguments).result()


def _call(function: str, *arguments: object) -> Any:
    return resolve_name(function)(*arguments)
