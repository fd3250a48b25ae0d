"""A worker's models, live and staged, and all that stands between them and its methods."""

import asyncio

from mindgate.models.dass21 import CNN
from mindgate.models.served import SPECS
from mindgate.models.text import TEXT
from mindgate.process.settings import Settings
from mindgate.service.admit.turns import Turns
from mindgate.service.infer.forms import FormEstimator
from mindgate.service.infer.text import TextAssessor
from mindgate.service.methods import methods
from mindgate.service.monitor.results import ResultCounter
from mindgate.service.monitor.staged import FormShadow, TextShadow
from mindgate.text.crisis import load_phrases
from mindgate.triton.pool import Pool


class Models:
    def __init__(self, settings: Settings, turns: Turns) -> None:
        repository, phrases = settings.triton_repository, load_phrases(settings.crisis_phrases)
        self.live = {name: Pool(spec, repository) for name, spec in SPECS.items()}
        self.staged = {name: Pool(spec.staged, repository) for name, spec in SPECS.items()}
        self.pools = [*self.live.values(), *self.staged.values()]

        characters = settings.max_queued_characters
        form_shadow = FormShadow(self.staged[CNN.name])
        text_shadow = TextShadow(self.staged[TEXT.name], characters, phrases, turns)
        forms = FormEstimator(self.live[CNN.name], settings.max_queued_forms, form_shadow.offer)
        text = TextAssessor(self.live[TEXT.name], characters, phrases, turns)
        self.results = ResultCounter(self.live[TEXT.name], text_shadow)
        self.methods = methods([*self.live.values()], forms, text, self.results, turns)
        self._shadows = form_shadow, text_shadow
        self._queues = forms.admission, text.admission, turns.admission

    async def shadow(self) -> None:
        """Runs until cancelled."""
        await asyncio.gather(*(shadow.run(self._queues) for shadow in self._shadows))
