"""The gateway's work on a text grows no faster than the text, whatever the model finds in it."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mindgate.core.messages import Language
from mindgate.models import findings as columns
from mindgate.models import text
from mindgate.models.calibration import Calibration
from mindgate.models.findings import SYMPTOMS, Status, tag
from mindgate.service.infer.evidence import Screened
from mindgate.service.infer.text import Assessed, Scan
from mindgate.service.respond.screen import write_screen
from mindgate.service.validate.intake import Intake, Text
from mindgate.text.answer import read_answer
from mindgate.text.crisis import load_phrases
from mindgate.v1 import screening_pb2 as pb
from tests.models.test_calibration import SCALE
from tests.support import steps

PHRASES = load_phrases()
PIECES = ["好累", "不头疼", "失眠", "想死", "想死你了", "不想自杀", "救救我", "我", "，", "。", " "]
PIECES += ["kill myself ", "ok", "3.5", "😀", "㍿", "唔係", "[流泪]", "\n"]
TAGS = [0, *(tag(symptom, status) for symptom in SYMPTOMS for status in Status)]


def screen(answer, tags, risk):
    prepared = text.prepare([read_answer(answer)], PHRASES, explain=True)
    rows = len(prepared.features.answer_indices)
    if not rows:
        return
    findings = np.zeros((rows, columns.TAGS.stop), np.float32)
    findings[:, columns.RISKS], findings[:, columns.GRAVITIES] = risk, 2
    findings[:, columns.TAGS] = np.resize(tags, findings[:, columns.TAGS].shape)
    scores = np.full((rows, 2), 8, np.float32)
    outputs = scores, np.zeros((rows, 2, 3), np.float32), scores, findings
    assessment = text.interpret(prepared, outputs, Calibration(phq9=SCALE, gad7=SCALE))
    person = Intake([], {"interview": Text("interview", [answer], explain=True)})
    screened = Screened(person, None, {"interview": Assessed(assessment, "1")}, Scan({}, {}), {})
    write_screen(screened, pb.ScreenResponse(), Language.ENGLISH)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join),
    st.lists(st.sampled_from(TAGS), min_size=1, max_size=3),
    st.sampled_from([-5, 5]),
)
@example("好累，", [tag("fatigue", Status.PRESENT)] * 2 + [0], -5)
@example("想死，", [0], 5)
def test_work_on_repeated_text_grows_linearly(unit, tags, risk):
    def work(characters):
        return steps(lambda: screen(unit * (characters // len(unit)), tags, risk))

    work(500)  # so that nothing is loaded while steps count
    assert work(2000) < 5 * work(500)
