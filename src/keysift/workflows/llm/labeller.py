"""`keysift.llm`: an LLM as an `ask`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from keysift.core.checks import checked, positive, whole_number
from keysift.core.extras import require
from keysift.core.phrasing import counted
from keysift.data.labels import Label
from keysift.errors import KeysiftError, warn
from keysift.workflows.llm.calls import LlmCalls
from keysift.workflows.llm.prompts import excerpt, label_prompt, quoted_spans
from keysift.workflows.llm.replies import Tokens
from keysift.workflows.llm.server import LlmServer

MOST_PARALLEL = 64


@dataclass(frozen=True, repr=False, eq=False)
class Llm:
    """An `ask` for `keysift.label`. `keysift.llm` makes one."""

    server: LlmServer
    labels: dict[Label, str]  # with their descriptions
    several: bool

    def __repr__(self) -> str:
        return f"<Llm: {self.server.model} at {self.server.address}>"

    def __call__(self, texts: Iterable[str]) -> list[tuple[Any, str | None] | None]:
        """For each text (label, quote), or None if there was no usable answer. Nothing is hidden or kept."""
        if not self.labels:
            raise KeysiftError(
                "The LLM has no labels to choose from. Give keysift.llm its labels=[...], or pass it to "
                "keysift.label with keywords."
            )
        given = [texts] if isinstance(texts, str) else list(texts)
        answers: list[tuple[Any, str | None] | None] = [None] * len(given)

        def keep(place: int, answer: tuple[Any, str], _: Tokens) -> None:
            spans = quoted_spans(answer[1], given[place])
            answers[place] = answer[0], given[place][slice(*spans[0])] if spans else None

        sent = {place: excerpt(text) for place, text in enumerate(given) if text and text.strip()}
        prompt = label_prompt(self.labels, self.several)
        self.server.announce(f"{prompt.cost_of(sent.values())}.")
        with LlmCalls(self.server, prompt, None, keep) as calls:
            if failed := calls.ask(sent):
                warn(f"The LLM left {counted(len(failed), 'text')} unanswered. {calls.failures_in_words()}")
        return answers


def llm(
    model: str,
    url: str,
    labels: Iterable[Label] | Mapping[Label, str] | None = None,
    *,
    several: bool = False,
    parallel: int = 4,
    timeout: float = 120,
) -> Llm:
    """Name an LLM to answer in `keysift.label`, or to name the categories of `keysift.discover`.

    It needs the extra `llm`. The key comes only from the environment variable `KEYSIFT_LLM_KEY`.

    A rate limit, time-out, server error or unusable answer is retried a few times, and then the text is
    skipped. A run with another LLM asks it again. If the server refuses the JSON schema, `temperature` or
    `max_tokens`, the run goes on without it.

    Args:
        model: Its name at the server.
        url: The address of a server with OpenAI's chat API. There is no default, and it may hold no password
            or query. `HTTPS_PROXY` and the like apply, except to this machine's addresses.
        labels: A list, or `{label: a line of description}`. By default, those of the project.
        several: Whether a text may get any number of labels.
        parallel: The most calls at one time, up to 64.
        timeout: The seconds to wait for a reply.

    Returns:
        A function that takes texts, and gives for each `(label, quote)`, or None if there was no usable
        answer. Pass it to `keysift.label` as it is. Called by you, it knows no budget and hides nothing from
        the server, and its answers count as a person's.

    Example:
        >>> names = ["billing", "defect", "delivery", "praise"]
        >>> ask = keysift.llm("qwen3", "http://localhost:11434/v1", names)
        >>> ask(["I was charged twice."])
        [('billing', 'I was charged twice')]
        >>> project = keysift.label(texts, ask, budget=20, vectors="none")
    """
    require("llm", "Asking an LLM")
    if not 1 <= (parallel := checked("parallel", parallel, whole_number)) <= MOST_PARALLEL:
        raise KeysiftError(f"Cannot make {parallel:,} calls at a time. Give 1 to {MOST_PARALLEL}.")
    if isinstance(labels, str) or not isinstance(labels, Iterable | None):
        raise KeysiftError("labels is no list. Give a list of labels, or {label: description}.")
    given = labels if isinstance(labels, Mapping) else dict.fromkeys(() if labels is None else labels, "")
    described = {
        label: ", ".join(map(str, words)) if isinstance(words, list | tuple) else str(words or "")
        for label, words in given.items()
    }
    return Llm(LlmServer(model, url, parallel, checked("timeout", timeout, positive)), described, several)
