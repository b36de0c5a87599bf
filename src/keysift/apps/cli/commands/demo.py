"""keysift demo."""

import json
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Option

import keysift
from keysift.apps.cli.messages import say, working
from keysift.core.atomic import numbered_paths, write_whole
from keysift.errors import KeysiftError

_HELD_OUT_EVERY = 15
_MARK = b"\n<!-- Written by keysift demo, which may replace this file. -->\n"


def demo(
    label: Annotated[bool, Option("--label", help="Label the sample yourself, in your browser.")] = False,
) -> None:
    """Train on a bundled sample, explain, and write a page."""
    from keysift.apps.cli.terminal.explanations import print_explanations
    from keysift.apps.cli.terminal.model_summary import print_model

    sample = (files("keysift") / "sample" / "reviews.jsonl").read_bytes()
    rows = [json.loads(line) for line in sample.splitlines()]
    if label:
        _label([row["text"] for row in rows])
        return
    held_out = rows[::_HELD_OUT_EVERY]
    del rows[::_HELD_OUT_EVERY]
    say("Training on the bundled shop reviews. They are model-written and easy: real data scores lower.")
    with working() as show:
        model = keysift.train([row["text"] for row in rows], [row["label"] for row in rows], progress=show)
        explanations = model.explain([row["text"] for row in held_out], against=True)
    print_model(model, keywords=5)
    print("\nReviews that the model has not seen:\n")
    first_of_label = {row["label"]: index for index, row in reversed(list(enumerate(held_out)))}
    print_explanations([explanations[index] for index in sorted(first_of_label.values())])
    page = _write_page(explanations.to_html().encode() + _MARK)
    print(f"\nOpen {page} to see {len(held_out)} reviews highlighted.")
    print("To label them yourself, in your browser: keysift demo --label")
    print("For your own data: keysift train reviews.csv -o reviews.keysift")


def _label(texts: list[str]) -> None:
    from keysift.apps.cli.commands.label import open_page
    from keysift.apps.label.workspace import Workspace
    from keysift.core.scratch import scratch_folder

    say("This is a trial on model-written reviews. Its answers are removed when you stop it.")
    with scratch_folder() as folder:
        data = folder / "reviews.jsonl"
        data.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), "utf-8")
        open_page(Workspace(data, folder / "answers"), port=None, opens=True)


def _write_page(content: bytes) -> Path:
    """In the current folder, or in a new temporary one if that is read-only."""
    with suppress(KeysiftError, OSError):
        return _write_in(Path(), content)
    return _write_in(Path(tempfile.mkdtemp(prefix="keysift-demo-")), content)


def _write_in(folder: Path, content: bytes) -> Path:
    path = next(filter(_is_ours_to_write, numbered_paths(folder / "keysift-demo.html")))
    write_whole(path, content)
    return path


def _is_ours_to_write(path: Path) -> bool:
    return not path.is_symlink() and (
        not path.exists() or (path.is_file() and path.read_bytes().endswith(_MARK))
    )
