"""What a heading says that its column holds, in English and Chinese."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

from mindgate.core.matching.spelling import fold, simplify
from mindgate.tables.table import Column

_WHO = (
    "person|student|participant|subject|subj|respondent|patient|user|client|interviewee|pupil|child"
)
_N = r" ?(\d+|[一二三四五六七八九十]+)?"
_DETAIL = "timestamp|date|time|e ?mail|phone( number)?|address|name"
_WHICH = "[是在读]?哪个{}的?|(which|what) {} (are|do) you .*"


class Heading(Enum):
    """Each value matches a whole heading, less its question number and polite words."""

    PERSON = (
        rf"({_WHO}|record|study|prolific|employee|staff) ?(p?id|no|number|code)|{_WHO}|[psu]id|mrn"
        "|学号|学籍号|工号|考号|病历号|住院号|门诊号|(学生|被试|用户|患者|受访者|人员)(编号|id)?"
    )
    ID = "id|code|编号"  # of the person, or only of the row
    NAME = (
        rf"(({_WHO}|full|(recipient ?)?(first|last)|given|family) ?)?name|surname"
        "|(学生|患者)?(姓名|名字)|叫什么(名字)?"
    )
    AGE = "age( in)?( years| yrs)?|how old are you|年龄|周岁|(今年)?(多大|几岁)了?"
    GENDER = "gender|sex|性别"
    EDUCATION = (
        "(highest )?(level of )?(education|edu)( level)?|(最高)?学历|(受?教育|文化)(程度|水平)"
    )
    CLASS = (
        "(class|ward)( ?(name|no|id))?|classroom|homeroom|(tutor|form) group|"
        + _WHICH.format("(班级?|病区)", "(class|ward)")
        + "|班级?(名称)?|班别|行政班|年级[和与及/]?班级|病区|病房"
    )
    GRADE = "grade|year group|school year|年级|[是在读]?几年级的?|" + _WHICH.format(
        "年级", "(grade|year)"
    )
    SITE = (
        "(school|site|clinic|hospital|department|faculty|campus|university|college)( ?name)?|"
        + _WHICH.format("学校", "school")
        + "|学校(名称)?|校区|学院|院系|医院|科室|部门"
    )
    GROUP = "cohort|group|arm|condition|unit|speaker|role|说话人|发言人|角色|专业|组别|分组"
    TIME = (
        "(wave|visit|session|sitting|occasion|phase|round|assessment|measurement|term|semester)"
        "( ?(no|number|id|name))?|time ?point|(redcap )?event( name)?"
        "|批次|时间点|测次|轮次|阶段|学期"
    )
    PROMPT = (
        "(q|question|prompt|item|turn|variable)( ?(id|no|number|text|index|name|code))?"
        "|(访谈)?(问题|题目|提问)(内容|文本|编号|序号)?|题号|题干|条目"
    )
    ANSWER = (
        rf"(answer|ans|response|reply|(free |answer |response )?text|transcript|utterance)s?{_N}"
        rf"|a ?\d+|content|interview|(回答|答案|作答|回复|文本|访谈)(内容|文本)?{_N}|内容"
    )
    SERIAL = "no|index|row|response ?id|序号|unnamed: 0"  # new in each row
    NOTE = "notes?|remarks?|comments?|feedback|备注|留言"
    DURATION = "duration|time taken|total time|interviewtime|所用时间|(答题|作答)?(时长|用时)"
    # What survey tools and staff add.
    RECORD = (
        rf"((start|end|recorded|completion|submission|ip|e ?mail) )?({_DETAIL})"
        r"|(start|end|recorded|submit)date|datestamp|status|progress|finished|ip( ?address)?"
        r"|response type|recipient\w*|external ?(data )?reference|location ?(latitude|longitude)"
        r"|distribution ?channel|(user|start) ?language|redcap .*|(\w+ )*complete"
        r"|survey identifier|repeat (instrument|instance)|last ?page|seed|token|total"
        r"|teacher|counsell?or|interviewer|city|region|country|state|province"
        "|major|occupation|ethnicity|race|nationality|religion|language|marital status"
        "|consent|do you (agree|consent) to .*|知情同意|是否(同意|自愿)参[加与].*"
        "|(提交答卷|提交|开始|结束|填写|答题|访谈|测评)?(时间|日期)|时间戳记?|来源(详情)?|来自ip"
        "|总分|(微信)?昵称|(联系|家长)?(电话|手机)(号码?)?|联系方式|身份证号?|出生(日期|年月)|邮箱"
        "|(家庭)?[住地]址|民族|籍贯|省份|城市|地区|宿舍号?|(班主任|辅导员|老师|家长|访谈员)(姓名)?"
    )
    DETAIL = rf"(\w+ ){{1,2}}({_DETAIL})"  # a fact, but "suicide attempt date" asks something too


GROUPS = (Heading.SITE, Heading.GRADE, Heading.CLASS, Heading.GROUP)
# Columns with any other heading hold facts about the person or the row.
MAY_HOLD_ANSWERS = (None, Heading.ANSWER, Heading.NOTE)

_QUESTION_NUMBER = re.compile(r"^(q?\d+ ?[.、):] ?|q\d+[ _]|第\d+题[ .、:]*)")
_POLITE = re.compile(
    r"^(what is |what's |please (enter|select) )?your "
    r"|^(请问|请?(填写|选择|输入|留下))?[你您]?(所在)?的?"
    r"| ?\([^()]*\)[ :?*]*$|(是什么|是多少|是|为)?[ :?*.]*$"
)
_QUESTION = re.compile(
    r"(q|question|问题|题目?)[ _]?[\d一二三四五六七八九十]|第\w+[题问]|\d+ ?[.、)]|.*\?"
    r"|(please )?(tell|describe|explain|how|what|why) |请?你?(说说|谈谈|描述)|.*(吗|怎么样|如何)$"
)
_INVITATION = re.compile(
    r"想说|想对|补充|建议|意见|其[他它]|烦恼的|描述|comment|\b(else|describe|tell|share|why)\b|^other|text$"
)


def plain(heading: str) -> str:
    words = _POLITE.sub("", _QUESTION_NUMBER.sub("", simplify(heading[:200])))
    return re.sub(r"[_\-.]", " ", words).strip()


@lru_cache(maxsize=8192)
def heading_kind(heading: str) -> Heading | None:
    words = plain(heading)
    return next((kind for kind in Heading if re.fullmatch(kind.value, words)), None)


def heading_of(column: Column) -> Heading | None:
    return heading_kind(column.heading) or heading_kind(column.question)


def having(columns: Iterable[Column], *kinds: Heading | None) -> list[Column]:
    return [column for column in columns if heading_of(column) in kinds]


def is_open(column: Column) -> bool:
    """Whether the heading invites people to write."""
    return bool(_INVITATION.search(simplify(f"{column.heading} {column.question}")))


def invites_words(column: Column) -> bool:
    return is_open(column) or heading_of(column) is Heading.NOTE


def is_question(column: Column) -> bool:
    return any(_QUESTION.match(fold(text)) for text in (column.heading, column.question))
