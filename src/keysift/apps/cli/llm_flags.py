"""The options for asking an LLM."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import keysift
from keysift.apps.cli.flag_groups import flag
from keysift.apps.cli.help_layout import LLM
from keysift.errors import KeysiftError

if TYPE_CHECKING:
    from keysift.workflows.llm.labeller import Llm


@dataclass(frozen=True)
class LlmFlags:
    llm: str | None = flag(
        "MODEL",
        "Let this LLM answer in your place, without the page. Your texts are sent to it. It needs "
        "labels to choose from (--keywords), --llm-url and the extra keysift[llm]. Its key, if "
        "any, comes from the variable KEYSIFT_LLM_KEY.",
        "--llm",
        section=LLM,
        help_in={
            "discover": "Let this LLM name the categories. It is sent the words and three texts of "
            "each. It needs --llm-url and the extra keysift[llm]. Its key, if any, comes "
            "from the variable KEYSIFT_LLM_KEY."
        },
    )
    llm_url: str | None = flag(
        "URL",
        "The address of a server with OpenAI's chat API, such as http://localhost:11434/v1.",
        section=LLM,
    )
    budget: int | None = flag(
        "N",
        "The most calls to make. Retries count, and so do the replies that earlier runs got for "
        "this project.  [default: 200]",
        min=0,
        only="label",
        section=LLM,
    )
    agreement: float | None = flag(
        "0..1",
        "Go on, within the budget, until the finished sheet is expected to agree with the LLM on "
        "this share of the rows.  [default: stop when more answers no longer help]",
        min=0,
        max=1,
        only="label",
        section=LLM,
    )
    several: bool = flag(
        None,
        "Let the LLM give a text any number of labels.",
        "--several",
        default=False,
        only="label",
        section=LLM,
    )
    llm_parallel: int | None = flag("N", "The most calls at one time.  [default: 4]", min=1, section=LLM)
    llm_timeout: float | None = flag("SECONDS", "How long to wait for a reply.  [default: 120]", section=LLM)

    def labeller(self, keywords: Path | None = None) -> "Llm | None":
        from keysift.files.keyword_file import read_descriptions

        if self.llm is None:
            if given := [
                name for name, value in vars(self).items() if value is not None and value is not False
            ]:
                raise KeysiftError(f"--{given[0].replace('_', '-')} is for an LLM. Name one with --llm.")
            return None
        if self.llm_url is None:
            raise KeysiftError("There is no default address for --llm. Give one with --llm-url.")
        return keysift.llm(
            self.llm,
            self.llm_url,
            read_descriptions(keywords) if keywords else None,
            several=self.several,
            parallel=self.llm_parallel or 4,
            timeout=120 if self.llm_timeout is None else self.llm_timeout,
        )
