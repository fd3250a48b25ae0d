"""Makes an instrument of its data file. docs/add-a-questionnaire.md describes the format."""

import json
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mindgate.core.errors import UserError
from mindgate.core.instruments.instrument import Code, Instrument, Item, Label, Scale, Wording
from mindgate.core.instruments.schema import FILE, Invalid, check, need

Data = dict[str, Any]

OURS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
MAX_ITEMS = 500

# FHIR takes no other characters in an id, and a reason's part may be any of the three words.
_ID = re.compile(r"(?!(interview|comments|questions)$)[a-z][a-z0-9-]{0,31}")
_SYSTEMS = {"loinc": "http://loinc.org", "snomed": "http://snomed.info/sct"}
YES_NO: list[Data] = [
    {"en": "No", "zh": "否", "also": ["N", "False", "不是", "没有", "无"]}
    | {"loinc": ["LA32-8"], "snomed": ["373067005"]},
    {"en": "Yes", "zh": "是", "also": ["Y", "True", "是的", "有"]}
    | {"loinc": ["LA33-6"], "snomed": ["373066001"]},
]


def read(path: Path) -> Instrument:
    """A site's file that has one of our ids and no `name` amends ours."""
    try:
        if path == OURS.get(path.stem):
            return build(path.stem, _ours(path.stem))
        need(_ID.fullmatch(path.stem), "its name", "must be an id of its own: a-z, 0-9 and -")
        data = tomllib.loads(path.read_text("utf-8-sig"))
        check(data, FILE)
        data["site"] = data.get("site", "").strip() or "this site"
        if path.stem not in OURS:
            return build(path.stem, data)
        ours = _ours(path.stem)
        count = len(ours["items"])
        need(len((ours | data)["items"]) == count, "items", f"must list all {count}")
        instrument = build(path.stem, data if "name" in data else _amended(ours, data))
        for number, item in build(path.stem, ours).items.items():
            _check_kept(item, instrument.items[number], f"items[{number}]")
        return instrument
    except UnicodeDecodeError:
        raise UserError(f"{path}: save it as UTF-8.") from None
    except (Invalid, OSError, tomllib.TOMLDecodeError) as error:
        raise UserError(f"{path}: {error}") from None


def _check_kept(ours: Item, theirs: Item, at: str) -> None:
    """Callers send our codes under our id, so those keep their meaning, and alerts stay alerts."""
    codes = [*ours.options]
    need([*theirs.options] == codes, f"{at}.labels", f"must keep our codes, {codes}")
    kept = {*ours.alerts} <= {*theirs.alerts}
    need(kept, f"{at}.alert_from", f"must keep our urgent answers, {[*ours.alerts]}")
    need(ours.optional or not (ours.alerts and theirs.optional), f"{at}.optional", "hides an alert")


@cache
def _ours(id: str) -> Data:
    return tomllib.loads(OURS[id].read_text("utf-8"))


def _amended(ours: Any, theirs: Any, key: str = "") -> Any:
    """Tables are joined key by key, and items and labels entry by entry. Bands are replaced."""
    if isinstance(ours, dict) and key != "bands":
        return ours | {name: _amended(ours.get(name), own, name) for name, own in theirs.items()}
    if key in ("items", "labels") and type(ours) is type(theirs) is list and type(ours[0]) is dict:
        need(len(ours) == len(theirs), key, f"must list all {len(ours)}")
        return [*map(_amended, ours, theirs)]
    need(ours != "yes_no" or theirs == ours, key, 'must stay "yes_no", in which no is 0')
    return theirs


def build(id: str, data: Data) -> Instrument:
    check(data, FILE)
    need(data.get("name", "").strip(), "name", "is missing")
    need(0 < len(data.get("items", ())) <= MAX_ITEMS, "items", f"must list 1 to {MAX_ITEMS}")
    need(data.get("min_age", 0) <= data.get("max_age", 999), "max_age", "is below min_age")
    items = {n: _item(entry, data, (id, n)) for n, entry in enumerate(data["items"], 1)}
    bands = {name: _wording(words, name) for name, words in data.get("bands", {}).items()}
    instrument = Instrument(
        id=id,
        name=data["name"],
        title=_wording(data.get("title", {}), data["name"]),
        prompt=_wording(data.get("prompt", {})),
        items=items,
        unscored=tuple(
            _item(each, {"labels": "yes_no"}, (id, 0)) for each in data.get("unscored", ())
        ),
        scales=tuple(_scale(name, data, items, id) for name in data.get("scales", ())),
        bands=bands,
        min_age=data.get("min_age", 0),
        max_age=data.get("max_age"),
        youth_form=data.get("youth_form", ""),
        min_seconds=data.get("seconds_per_item", 0) * sum(not i.optional for i in items.values()),
        codes=_codes(data),
        sources=data.get("sources", {}),
        site=data.get("site", ""),
        definition=json.dumps(data, ensure_ascii=False),
    )
    need(len(instrument.answers) <= 200, "labels", "may span 200 codes at most")
    need(instrument.required, "items", "cannot all be optional")
    need(instrument.scales or instrument.alert_items, "scales", "is missing, and no item alerts")
    scored = {number for scale in instrument.scales for number in scale.items}
    for number in sorted({*instrument.required} - scored - instrument.alert_items.keys()):
        need(False, f"items[{number}]", "is in no scale. If that is meant, set optional = true")
    return instrument


def _item(entry: Data, form: Data, origin: tuple[str, int]) -> Item:
    at = f"items[{origin[1]}]"
    if "same_as" in entry:
        found = re.fullmatch(r"(.+)\.([1-9][0-9]{0,3})", entry["same_as"])
        origin = (found[1], int(found[2])) if found and found[1] in OURS else ("", 0)
        theirs = _ours(origin[0])["items"][origin[1] - 1 : origin[1]] if origin[1] else []
        need(theirs and "same_as" not in theirs[0], f"{at}.same_as", 'must be such as "phq9.1"')
        entry, form = theirs[0] | entry, form if "labels" in form else _ours(origin[0])
    labels = (form | entry).get("labels", ())
    first = (form | entry).get("first_answer", 0)
    if labels == "yes_no":
        own = entry if "labels" in entry else form | entry
        need(not own.get("first_answer"), f"{at}.first_answer", "must be 0, which is no")
        labels, first = YES_NO, 0
    need(len(labels) > 1, f"{at}.labels", "needs 2 or more, here or for the whole form")
    answers = [*range(first, first + len(labels))]
    points = [label["points"] for label in labels if "points" in label] or answers
    need(len(points) == len(labels), f"{at}.labels", "must all have points, or none")
    if entry.get("reversed"):
        is_plain = points is answers or "labels" not in entry
        need(is_plain, f"{at}.reversed", "would reverse the points that its own labels give")
        points = points[::-1]
    from_mildest = answers[::-1] if points[0] > points[-1] else answers

    def starting(key: str, among: list[int]) -> list[int]:
        need(key not in entry or entry[key] in among, f"{at}.{key}", f"must be one of {among}")
        return among[among.index(entry[key]) :] if key in entry else []

    alerts = starting("alert_from", from_mildest[1:])
    need(alerts or "grave_from" not in entry, f"{at}.grave_from", "needs alert_from")
    text = _wording(entry)
    topic = entry.get("topic", {"en": "an alert item", "zh": "预警题"})
    return Item(
        text=text,
        about=_wording(topic) if alerts and not text["en"] else text,
        codes=_codes(entry),
        options={
            answer: Label(_wording(label), tuple(label.get("also", ())), _codes(label), worth)
            for answer, label, worth in zip(answers, labels, points, strict=True)
        },
        alerts=tuple(alerts),
        grave=tuple(starting("grave_from", alerts)),
        optional=entry.get("optional", False),
        origin=origin,
    )


def _scale(name: str, form: Data, items: Mapping[int, Item], id: str) -> Scale:
    at, entry = f"scales.{name}", form["scales"][name]
    rules, numbers = form | entry, entry.get("items", [])
    is_listed = 0 < len(numbers) == len(items.keys() & numbers)
    need(is_listed, f"{at}.items", f"must list numbers from 1 to {len(items)}, each once")
    scale = Scale(
        name=name,
        title=_wording(entry.get("title", {}), name),
        items=tuple(numbers),
        spans=tuple(items[number].span for number in numbers),
        multiplier=rules.get("multiplier", 1),
        rounds_down=rules.get("rounding") == "down",
        is_mean=entry.get("mean", False),
        bands=tuple(rules.get("bands", ())),
        cutoffs=tuple(entry.get("cutoffs", ())),
        follow_up=rules.get("follow_up", ""),
        max_prorated=entry.get("max_prorated", 0),
        # The model learnt our own bands.
        estimated_from=None if "site" in form else entry.get("estimated_from"),
        reliable_change=entry.get("reliable_change"),
        codes=_codes(entry),
    )

    def rule(key: str, is_right: object, words: str) -> None:
        need(is_right, key if key in form and key not in entry else f"{at}.{key}", words)

    bands, cutoffs, factor = scale.bands, scale.cutoffs, scale.multiplier
    is_named = 1 < len(bands) == len(form.get("bands", {}).keys() & bands)
    rule("bands", is_named, "needs 2 or more of the names in [bands], each once")
    rule("follow_up", scale.follow_up in bands[1:], f"must be one of {', '.join(bands[1:])}")
    rule(
        "multiplier",
        factor == 1 if scale.is_mean else factor > 0,
        "must be above 0, or 1 for a mean",
    )
    rule("rounding", factor % 1 == 0 or "rounding" in rules, "is needed with this multiplier")
    is_even = len({*scale.spans}) == 1
    rule("max_prorated", is_even or not scale.max_prorated, "needs items with the same points")
    rule("mean", is_even or not scale.is_mean, "needs items with the same points")
    low, top = scale.min_score, scale.max_score
    rule("items", max(-low, top) * len(numbers) < 2**31, "can reach too high a score")
    is_rising = [*cutoffs] == sorted({each for each in cutoffs if low < each <= top})
    wanted = f"needs {len(bands) - 1}, rising from above {low} to {top} at most"
    rule("cutoffs", is_rising and len(cutoffs) == len(bands) - 1, wanted)
    asked = sum(not items[number].optional for number in numbers)
    rule("max_prorated", 0 <= scale.max_prorated < asked, "must leave an item that is not optional")
    rule("reliable_change", entry.get("reliable_change", 1) > 0, "must be above 0")
    rule("estimated_from", id == "dass21" or "estimated_from" not in entry, "is for dass21 alone")
    return scale


def _wording(entry: Data, otherwise: str = "") -> Wording:
    """One language stands in for the other."""
    english, chinese = entry.get("en", "").strip(), entry.get("zh", "").strip()
    return {"en": english or chinese or otherwise, "zh": chinese or english or otherwise}


def _codes(entry: Data) -> tuple[Code, ...]:
    return tuple(Code(url, code) for key, url in _SYSTEMS.items() for code in entry.get(key, ()))
