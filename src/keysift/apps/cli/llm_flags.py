"""The options for asking an LLM."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import keysift
from keysift.apps.cli.flag_groups import flag
from keysift.errors import KeysiftError

if TYPE_CHECKING:
    from keysift.workflows.llm.labeller import Llm


@dataclass(frozen=True)
class LlmFlags:
    llm: str | None = flag("MODEL", "Ask this LLM. Its key comes from KEYSIFT_LLM_KEY.", "--llm")
    llm_url: str | None = flag("URL", "Its address, such as http://localhost:11434/v1.")
    budget: int | None = flag("N", "The most calls, retries included.  [default: 200]", min=0, only="label")
    agreement: float | None = flag(
        "0..1", "Go on until the sheet should agree with the LLM so often.", min=0, max=1, only="label"
    )
    several: bool = flag(
        None, "The LLM may give a text several labels.", "--several", default=False, only="label"
    )
    llm_parallel: int | None = flag("N", "The most calls at one time.  [default: 4]", min=1)
    llm_timeout: float | None = flag("SECONDS", "How long to wait for a reply.  [default: 120]")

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
