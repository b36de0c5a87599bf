"""Make the sidebar from the lists of links in docs/index.md. Each heading there is a group."""

import re
from pathlib import Path

from sphinx.application import Sphinx

LISTED_PAGE = re.compile(r"^- \[(.+?)\]\((.+?)\.md\)", re.MULTILINE)


def toctree(entries: list[str], caption: str = "") -> str:
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "", "```{toctree}", *options, "", *entries, "```", ""])


def add_toctrees(app: Sphinx, page: str, source: list[str]) -> None:
    if page == app.config.root_doc:
        for section in source[0].split("\n## ")[1:]:
            entries = [f"{title} <{target}>" for title, target in LISTED_PAGE.findall(section)]
            source[0] += toctree(entries, caption=section.splitlines()[0])
    elif page == "benchmarks/README":
        results = sorted(Path(app.srcdir, "benchmarks", "results").glob("*.md"))
        source[0] += toctree([f"results/{path.stem}" for path in results])


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_toctrees)
