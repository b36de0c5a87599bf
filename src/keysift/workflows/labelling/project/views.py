"""What a `Project` tells its callers. Texts are given by their numbers, and spans in code points."""

from dataclasses import dataclass
from typing import Literal

from keysift.data.labels import Label
from keysift.workflows.labelling.figures.estimates import Estimate
from keysift.workflows.labelling.figures.stopping import Advice, SearchStop

Task = Literal["one", "several", "find"]
Labeller = Literal["person", "llm", "file"]
Spans = tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Category:
    name: Label
    keywords: tuple[str, ...]
    description: str
    answers: int  # how many texts were given it
    is_other: bool  # it takes the texts that fit no other; when finding, those that are not sought


@dataclass(frozen=True, slots=True)
class Answer:
    text: int
    labels: tuple[Label, ...] | None  # None for a skip
    quotes: Spans
    by: Labeller
    time: str  # ISO 8601, in UTC
    model: str | None = None  # the LLM's name


@dataclass(frozen=True, slots=True)
class TextCard:
    """All that is needed to show one text. Before the first round there is no guess."""

    number: int
    text: str
    copies: int  # the rows that have this text
    guess: tuple[Label, ...] | None
    ranked: tuple[tuple[Label, float], ...]  # every category with its probability, the likeliest first
    key_sentence: tuple[int, int] | None
    sentences: Spans
    answer: Answer | None
    earlier: tuple[Label, ...]  # the answer that a split or a deletion reopened
    round: int


@dataclass(frozen=True, slots=True)
class SearchHit:
    text: int
    spans: Spans


@dataclass(frozen=True, slots=True)
class SearchHits:
    total: int
    hits: tuple[SearchHit, ...]


@dataclass(frozen=True, slots=True)
class AnswerPage:
    total: int
    answers: tuple[Answer, ...]  # the latest first


@dataclass(frozen=True, slots=True)
class DoubtedAnswer:
    answer: Answer
    reason: Literal["model", "edited"]  # the model disagrees, or the text has changed since
    suggested: tuple[Label, ...]
    probability: float  # of the answer, by a model that had not seen it


@dataclass(frozen=True, slots=True)
class Undone:
    kind: str  # "answers", or the change to the categories: "add", "rename", "merge", ...
    texts: tuple[int, ...]  # whose answers were taken back


@dataclass(frozen=True, slots=True)
class AccuracyPoint:
    answers: int
    accuracy: Estimate


@dataclass(frozen=True, slots=True)
class LlmUsage:
    input_tokens: int
    output_tokens: int
    failures: dict[str, int]  # failed calls, by kind
    replies: int  # the calls that the model replied to, with a usable answer or not


@dataclass(frozen=True, slots=True)
class LlmCheck:
    """Each figure is None until it has a few texts. The model is judged on texts that it had not seen."""

    agreement: Estimate | None  # of the model with the LLM
    sampled: int  # the random texts behind that
    llm_accuracy: Estimate | None  # against a person
    checked: int
    model_accuracy: Estimate | None
    judged: int
    unchecked: tuple[int, ...]  # the texts that a person should answer next, in this order


@dataclass(frozen=True, slots=True)
class ProjectStatus:
    task: Task
    find: Label | None
    rows: int  # that have a text
    texts: int  # distinct ones
    answered: int  # of those texts
    answered_by: dict[str, int]
    skipped: int
    reopened: int  # by a split or a deletion, and not yet answered again
    remaining: int
    found: int  # when finding: the texts that were answered with the label
    can_undo: bool
    round: int  # 0 before the first
    is_current: bool  # the round knows every answer
    stage: str | None  # the work in the background, if there is any
    stage_share: float
    failure: str | None  # why the last retraining failed
    notices: tuple[str, ...]
    random_answers: int
    accuracy: Estimate | None  # never against an LLM's answers
    llm_check: LlmCheck | None  # if an LLM has answered random texts
    curve: tuple[AccuracyPoint, ...]  # with `llm_check`, it shows agreement
    counts: dict[Label, Estimate]  # in rows
    advice: Advice | None
    search_stop: SearchStop | None
