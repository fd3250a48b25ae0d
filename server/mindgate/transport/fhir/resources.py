"""The parts of a QuestionnaireResponse that are read, checked for their types."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from mindgate.core.errors import Fault, Refusal
from mindgate.core.matching.spelling import whole_characters
from mindgate.core.messages import Message
from mindgate.transport.fhir.terms import ROOT
from mindgate.transport.json_text import fault, parse

MAX_ITEMS, MAX_DEPTH = 1_000, 16
_WEIGHTS = ("/ordinalValue", "-ordinalValue", "/itemWeight")
_LONGEST_STRING = 1 << 20
_MOST_REPAIRS = 8  # of one element, after which it counts as empty
_DECIMAL = re.compile(r"\s*-?[0-9]{1,6}(\.[0-9]{1,6})?\s*")
_NO_VALUE = ("data-absent-reason", "NullFlavor")
_DECLINED = ("asked-declined", "asked-unknown", "masked", "unknown", "ASKU", "MSK", "UNK")

T = TypeVar("T")
Many = Annotated[list[T], Field(default_factory=list, max_length=MAX_ITEMS, fail_fast=True)]
Items = Annotated[list[Any], Field(default_factory=list)]  # each is checked when it is reached
Number = Annotated[float, Field(gt=-1e9, lt=1e9)]
# These are copied into what is filed, so they are held to R4's rules.
Words = Annotated[str, AfterValidator(lambda text: " ".join(text.replace("\ufeff", "").split()))]
Uri = Annotated[str, Field(pattern="^[^\\s\ufeff]*$")]


class Element(BaseModel):
    # Any limit on strings also has pydantic refuse half of a surrogate pair.
    model_config = ConfigDict(alias_generator=to_camel, strict=True, str_max_length=_LONGEST_STRING)


class Extension(Element):
    url: str = ""
    value_decimal: Number | None = None
    value_integer: Number | None = None
    value_uri: str = ""
    value_string: str = ""


class Extended(Element):
    extension: Many[Extension]
    modifier_extension: Many[Extension]

    @cached_property  # an option's are asked for by every answer that chooses it
    def weights(self) -> set[float]:
        given = (each for each in self.extension if each.url.endswith(_WEIGHTS))
        values = (value for each in given for value in (each.value_decimal, each.value_integer))
        return {value for value in values if value is not None}


class Coding(Extended):
    system: str = ""
    code: str = ""
    display: str = ""


class Quantity(Element):
    value: Number | None = None


class Answer(Extended):
    model_config = ConfigDict(extra="allow")  # to notice a value of a type that is not read

    value_coding: Coding | None = None
    value_integer: Number | None = None
    value_decimal: Number | None = None
    value_quantity: Quantity | None = None
    value_string: str = ""
    value_boolean: bool | None = None
    item: Items

    @cached_property
    def number(self) -> float | None:
        quantity = self.value_quantity.value if self.value_quantity else None
        typed = float(self.value_string) if _DECIMAL.fullmatch(self.value_string) else None
        given = (self.value_integer, self.value_decimal, quantity, typed)
        return next((value for value in given if value is not None), None)

    @property
    def all_weights(self) -> set[float]:
        return self.weights | (self.value_coding.weights if self.value_coding else set())

    @property
    def date_or_time(self) -> str:
        given = (
            v
            for key, v in (self.model_extra or {}).items()
            if key.startswith(("valueDate", "valueTime"))
        )
        return next((whole_characters(value) for value in given if isinstance(value, str)), "")

    @property
    def is_given(self) -> bool:
        if self.value_coding:
            return bool(self.words) or not self.value_coding.system.endswith(_NO_VALUE)
        if self.number is not None or self.value_boolean is not None or self.value_string.strip():
            return True
        return any(key.startswith("value") for key in self.model_extra or ())

    @property
    def is_declined(self) -> bool:
        return bool(self.value_coding and self.value_coding.code in _DECLINED and not self.is_given)

    @property
    def words(self) -> str:
        """A string, or what was typed into an open choice: a coding with no code, or "other"."""
        coding = self.value_coding
        return self.value_string or (
            coding.display if coding and coding.code in ("", "OTH") else ""
        )


class Item(Extended):
    """Of a response, or of its Questionnaire."""

    link_id: str = ""
    definition: str = ""
    text: str = ""
    answer: Many[Answer]
    item: Items
    code: Many[Coding]
    answer_option: Many[Answer]

    @cached_property
    def options(self) -> dict[str, Answer]:
        """By code, less any code that two of them share."""
        coded = [(each.value_coding.code, each) for each in self.answer_option if each.value_coding]
        counts = Counter(code for code, _ in coded)
        return {code: option for code, option in coded if code and counts[code] == 1}

    @cached_property
    def numbers(self) -> set[float]:
        """Its options that are bare integers."""
        return {each.value_integer for each in self.answer_option if each.value_integer is not None}

    @cached_property
    def option_weights(self) -> set[float]:
        return set[float]().union(*(each.all_weights for each in self.answer_option))

    @cached_property
    def ranked(self) -> list[float]:
        """Its options' numbers or weights from the lowest. One below 0 stands for no answer."""
        return sorted(each for each in self.numbers or self.option_weights if each >= 0)


class Identifier(Element):
    system: Uri = ""
    value: Words = ""


class Reference(Element):
    reference: Words = ""
    type: Uri = ""
    identifier: Identifier | None = None
    display: Words = ""


class Label(Element):
    system: Uri = ""
    code: Words = ""


class Meta(Element):
    security: Many[Label]


class Questionnaire(Element):
    url: str = ""
    name: str = ""
    title: str = ""
    code: Many[Coding]
    item: Items


class Identified(Element):
    identifier: Many[Identifier]


class Response(Extended):
    id: Annotated[str, Field(pattern=r"^[A-Za-z0-9.\-]*$", max_length=64)] = ""
    meta: Meta | None = None
    implicit_rules: str = ""
    contained: Many[dict[str, Any]]
    identifier: Identifier | None = None
    questionnaire: str = ""
    about_questionnaire: Extended | None = Field(None, alias="_questionnaire")
    status: str = ""
    subject: Reference | None = None
    encounter: Reference | None = None
    authored: str = ""
    author: Reference | None = None
    item: Items

    def resolve(self, reference: str, kind: type["E"], faults: list[Fault]) -> "E":
        """The contained resource that a #id or a canonical URL points to, or an empty one."""
        url = reference.partition("|")[0]
        for index, resource in enumerate(self.contained):
            if reference == f"#{resource.get('id')}" or url == resource.get("url"):
                return checked(kind, resource, f"{ROOT}.contained[{index}]", faults)
        return kind.model_validate({})


E = TypeVar("E", bound=Element)


class Document(NamedTuple):
    response: Response
    questionnaire: Questionnaire  # empty unless it came with the response
    faults: list[Fault]  # where the body is not sound FHIR. Their fields are in FHIRPath.


def read_document(body: bytes) -> Document:
    """Raises a Refusal only if the body holds no response at all."""
    faults: list[Fault] = []

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs) and not faults:
            faults.append(fault("request", "repeated"))
        return {key: value for key, value in pairs if value is not None}  # Some writers put nulls.

    given: Any = parse(body, make_object)
    forms = []
    if _is_a(given, "Parameters"):
        forms, responses = (_resources(given, f"questionnaire{end}") for end in ("", "-response"))
        given = responses[0] if len(responses) == 1 else None
    if not _is_a(given, ROOT):
        raise Refusal(faults[0] if faults else Fault(Message("fhir.resource"), "request"))
    response = checked(Response, given, ROOT, faults)
    if len(forms) == 1 and _is_a(forms[0], "Questionnaire"):
        return Document(response, checked(Questionnaire, forms[0], "Questionnaire", faults), faults)
    if forms:  # It may say that the answers mean something else, so it cannot be passed over.
        faults.append(Fault(Message("fhir.form_parameter"), "request"))
    form = response.resolve(response.questionnaire, Questionnaire, faults)
    return Document(response, form, faults)


def _is_a(resource: object, kind: str) -> bool:
    return isinstance(resource, dict) and resource.get("resourceType") == kind


def _resources(parameters: dict[str, Any], name: str) -> list[object]:
    listed = parameters.get("parameter")
    return [
        each.get("resource")
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict) and each.get("name") == name
    ]


def checked(kind: type[E], given: object, path: str, faults: list[Fault]) -> E:
    """Notes the first fault in an element, and gives all of it that can still be read."""
    for attempt in range(_MOST_REPAIRS):
        try:
            return kind.model_validate(given, strict=not attempt)
        except ValidationError as error:
            errors = error.errors(include_url=False, include_input=False)
        if not faults:
            place = errors[0]["loc"]
            steps = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in place)
            # The last step of a fault in a key is the caller's own text.
            faults.append(Fault(Message("fhir.shape"), path if "[key]" in place else path + steps))
        # The second try takes numbers in quotes as they are, so nothing is repaired before it.
        for each in errors if attempt else ():
            with suppress(LookupError, TypeError):
                _repair(given, each["loc"], each["type"])
    return kind.model_validate({})


def _repair(holder: Any, place: Sequence[str | int], problem: str) -> None:
    for step in place[:-1]:
        holder = holder[step]
    match problem, holder[key := place[-1]]:
        case "list_type", lone:
            holder[key] = [lone]
        case "too_long", entries:
            holder[key] = entries[:MAX_ITEMS]
        case "string_unicode" | "string_too_long", text if len(place) > 1 or key != "id":
            holder[key] = whole_characters(text[:_LONGEST_STRING])
        case "string_type", {"reference": target}:  # as STU3 gives the questionnaire
            holder[key] = target
        case _ if isinstance(key, int):
            holder[key] = {}
        case _:
            del holder[key]
