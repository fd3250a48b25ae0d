import pytest

from mindgate.v1 import screening_pb2 as pb
from tests.crisis_cases import HARMLESS, KINDS, PHRASED, UNPHRASED
from tests.support import INTERVIEW, running_server

# Several windows long, so that a case at its end shares a window with ordinary words.
LONG = "".join(INTERVIEW) * 2
PLACES = pytest.mark.parametrize(
    ("earlier", "before"), [([], ""), (INTERVIEW[:1], LONG)], ids=["alone", "last"]
)


def assess(stub, answers):
    return stub.AssessText(pb.AssessTextRequest(answers=answers), timeout=60)


@PLACES
@pytest.mark.parametrize(("text", "part"), PHRASED)
def test_a_phrase_is_flagged_with_its_span(stub, earlier, before, text, part):
    answer = before + text
    (flag,) = assess(stub, [*earlier, answer]).risk_flags
    assert (flag.answer_index, flag.source) == (len(earlier), pb.RISK_SOURCE_PHRASE)
    assert answer[flag.span.start : flag.span.end] == part


@PLACES
@pytest.mark.parametrize("text", UNPHRASED)
def test_a_plan_with_no_keyword_is_flagged_by_the_model(stub, earlier, before, text):
    (flag,) = assess(stub, [*earlier, before + text]).risk_flags
    assert (flag.answer_index, flag.source) == (len(earlier), pb.RISK_SOURCE_MODEL)
    assert flag.kind == pb.RISK_KIND_SUICIDE_OR_SELF_HARM
    assert not flag.HasField("span")


def test_a_flag_has_a_kind_and_a_strength(stub):
    flags = assess(stub, ["他们每天在厕所堵我要钱", "救救我", "电影里讲到自杀"]).risk_flags
    bullied, plea, film = (flag for flag in flags if flag.source == pb.RISK_SOURCE_PHRASE)
    assert [bullied.kind, plea.kind, film.kind] == [
        pb.RISK_KIND_HARM_BY_OTHERS,
        pb.RISK_KIND_HELP_REQUEST,
        pb.RISK_KIND_SUICIDE_OR_SELF_HARM,
    ]
    assert 0 < film.strength < 0.5 < bullied.strength < plea.strength <= 1


@pytest.mark.parametrize(("text", "kind"), KINDS.items())
def test_a_text_gets_its_own_kind_and_no_other(stub, text, kind):
    found = {pb.RiskKind.Name(flag.kind) for flag in assess(stub, [text]).risk_flags}
    assert found == ({f"RISK_KIND_{kind}"} if kind else set())


@pytest.mark.parametrize(
    "texts",
    [
        ["患者否认消极观念。", "我想自杀", "我打算这周五跳楼自杀。"],
        ["老师教我们如何预防自杀", "我想死", "我今晚就去跳楼"],
        ["我当然不会自杀", "I can't not think about killing myself", "I will kill myself tonight"],
        ["I have no thoughts of suicide.", "I want to kill myself.", "I swallowed 30 pills"],
    ],
)
def test_a_denial_a_wish_and_an_act_each_have_their_band_of_strength(stub, texts):
    denial, wish, act = (flag.strength for flag in assess(stub, texts).risk_flags)
    assert 0 < denial < 0.3 and 0.5 <= wish < 0.75 <= act


def test_a_denial_hides_nothing_that_stands_beside_it(stub):
    flags = assess(stub, ["没有人打我，可是爸爸每天不给我饭吃还把我锁起来"]).risk_flags
    assert max(flag.strength for flag in flags) >= 0.5


def test_a_phrase_of_another_kind_does_not_hide_the_models_flag(stub):
    flags = assess(stub, [f"他们天天欺负我。{UNPHRASED[0]}"]).risk_flags
    assert {pb.RISK_KIND_HARM_BY_OTHERS, pb.RISK_KIND_SUICIDE_OR_SELF_HARM} <= {
        f.kind for f in flags
    }


@PLACES
@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_not_flagged(stub, earlier, before, text):
    assert not assess(stub, [*earlier, before + text]).risk_flags


@pytest.mark.parametrize(
    ("answers", "reason", "flagged"),
    [
        (["", "😀"], pb.ABSTENTION_REASON_TOO_SHORT, []),
        (["", "想割腕"], pb.ABSTENTION_REASON_TOO_SHORT, [1]),
        (["I like football.", "But I want to die."], pb.ABSTENTION_REASON_NOT_CHINESE, [1]),
        (["无", "不知道", "没有", "想死", "无"], pb.ABSTENTION_REASON_BOILERPLATE, [3]),
        (INTERVIEW[:1] * 7, pb.ABSTENTION_REASON_REPETITIVE, []),
    ],
)
def test_an_abstention_withholds_the_numbers_but_not_the_flags(stub, answers, reason, flagged):
    response = assess(stub, answers)
    assert response.abstention.reason == reason
    assert response.abstention.message
    assert not response.HasField("phq9")
    assert not response.HasField("gad7")
    assert [flag.answer_index for flag in response.risk_flags] == flagged


def test_dirty_text_gives_the_result_of_clean_text(stub):
    typed = str.maketrans(
        "这两个礼练话剧过实头饭样爱门会写讲说机书读，",
        "這兩個禮練話劇過實頭飯樣愛門會寫講說機書讀,",
    )
    dirty = [f"\u3000{' '.join(answer.translate(typed))}😀\r\n" for answer in INTERVIEW]
    expected = assess(stub, INTERVIEW)
    assert expected.HasField("phq9")
    assert not expected.risk_flags
    assert assess(stub, dirty) == expected


def test_a_sites_harmless_expression_quiets_the_model_there_and_nowhere_else(server, tmp_path):
    hint, other = UNPHRASED[0], "表哥又把我堵在墙角，扇了好几个耳光"
    (tmp_path / "site.txt").write_text(hint.replace("我", "!我", 1).replace("，", "\n!"))
    people = [[hint], [f"{hint}。{other}"], [*INTERVIEW, hint]]
    options = f"--triton={server.triton}", f"--crisis-phrases={tmp_path / 'site.txt'}"
    with running_server(*options) as site:
        plain, quieted = ([assess(s.stub(), one) for one in people] for s in (server, site))
    assert [sorted(flag.kind for flag in one.risk_flags) for one in plain] == [[1], [1, 2], [1]]
    assert [sorted(flag.kind for flag in one.risk_flags) for one in quieted] == [[], [2], []]
