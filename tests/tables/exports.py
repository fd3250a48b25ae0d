"""Invented people, and the files that survey tools would save of them."""

import csv
import io

import openpyxl

from mindgate.tables import Survey
from mindgate.tables.options import DEFAULTS, Only
from mindgate.tables.people.forms import dass21_rows

# No two items agree in every form, so a column read as the wrong item always shows.
FORMS = [{item: item // 4**digit % 4 for item in range(1, 22)} for digit in range(3)]
NUMBERED = [f"DASS{item}" for item in range(1, 22)]
BARE = [f"Q{item}" for item in range(1, 22)]

# The items of the public-domain form, in English and in its usual Chinese translation.
ENGLISH = [
    "I found it hard to wind down",
    "I was aware of dryness of my mouth",
    "I couldn’t seem to experience any positive feeling at all",
    "I experienced breathing difficulty (e.g. excessively rapid breathing, breathlessness in the "
    "absence of physical exertion)",
    "I found it difficult to work up the initiative to do things",
    "I tended to over-react to situations",
    "I experienced trembling (e.g. in the hands)",
    "I felt that I was using a lot of nervous energy",
    "I was worried about situations in which I might panic and make a fool of myself",
    "I felt that I had nothing to look forward to",
    "I found myself getting agitated",
    "I found it difficult to relax",
    "I felt down-hearted and blue",
    "I was intolerant of anything that kept me from getting on with what I was doing",
    "I felt I was close to panic",
    "I was unable to become enthusiastic about anything",
    "I felt I wasn’t worth much as a person",
    "I felt that I was rather touchy",
    "I was aware of the action of my heart in the absence of physical exertion (e.g. sense of "
    "heart rate increase, heart missing a beat)",
    "I felt scared without any good reason",
    "I felt that life was meaningless",
]
CHINESE = [
    "我觉得很难让自己安静下来",
    "我感到口干舌燥",
    "我好像一点都没有感觉到任何愉快、舒畅",
    "我感到呼吸困难（例如：气喘或透不过气来）",
    "我感到很难主动去开始工作",
    "我对事情往往做出过敏反应",
    "我感到颤抖（例如：手抖）",
    "我觉得自己消耗了很多精力",
    "我担心一些可能让自己恐慌或出丑的场合",
    "我觉得自己对不久的将来没有什么可期盼的",
    "我感到忐忑不安",
    "我感到很难放松自己",
    "我感到忧郁沮丧",
    "我无法容忍任何阻碍我继续工作的事情",
    "我感到快要崩溃了",
    "我对任何事情都不能产生热情",
    "我觉得自己不怎么配做人",
    "我发觉自己很容易被触怒",
    "即使在没有明显的体力活动时，我也感到心律不正常",
    "我无缘无故地感到害怕",
    "我感到生命毫无意义",
]
ENGLISH_LABELS = [
    "Did not apply to me at all",
    "Applied to me to some degree, or some of the time",
    "Applied to me to a considerable degree or a good part of time",
    "Applied to me very much or most of the time",
]
CHINESE_LABELS = ["不符合", "有时符合", "常常符合", "总是符合"]


def form_rows(headings=NUMBERED, labels=range(4), before=None, after=None):
    """A header and FORMS. `before` and `after` map other headings to one cell for every row."""
    before, after = before or {}, after or {}
    return [[*before, *headings, *after]] + [
        [*before.values(), *(labels[answer] for answer in form.values()), *after.values()]
        for form in FORMS
    ]


def save(path, rows, encoding="utf-8", delimiter=","):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(rows)
        path.write_bytes(text.getvalue().encode(encoding))
    return path


def read_forms(table, options=DEFAULTS):
    return dass21_rows(Survey(table, options, Only.DASS21))
