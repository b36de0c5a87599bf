"""keysift demo."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from itertools import count
from pathlib import Path

import keysift
from keysift.core.atomic import written_whole
from keysift.errors import KeysiftError

_HELD_OUT_EVERY = 15
_MARK = b"\n<!-- Written by keysift demo, which may replace this file. -->\n"


def demo() -> None:
    """Train on a bundled sample, explain, and write a page."""
    from keysift.apps.cli.messages import compile_notice, progress_bar, say
    from keysift.apps.cli.terminal.predictions import print_explanations
    from keysift.apps.cli.terminal.scores import print_model

    rows = [
        json.loads(line) for line in (files("keysift") / "sample" / "reviews.jsonl").read_bytes().splitlines()
    ]
    held_out = rows[::_HELD_OUT_EVERY]
    del rows[::_HELD_OUT_EVERY]
    say("Training on the bundled shop reviews. They are model-written and easy: real data scores lower.")
    with progress_bar() as show, compile_notice():
        model = keysift.train([row["text"] for row in rows], [row["label"] for row in rows], progress=show)
        explanations = model.explain([row["text"] for row in held_out], against=True)
    print_model(model, keywords=5)
    print("\nReviews that the model has not seen:\n")
    first_of_label = {row["label"]: index for index, row in reversed(list(enumerate(held_out)))}
    print_explanations([explanations[index] for index in sorted(first_of_label.values())])
    page = _write_page(explanations.to_html().encode() + _MARK)
    print(f"\nOpen {page} to see {len(held_out)} reviews highlighted.")
    print("For your own data: keysift train reviews.csv -o reviews.keysift")


def _write_page(content: bytes) -> Path:
    """In the current folder, or in a new temporary one if that is read-only."""
    with suppress(KeysiftError, OSError):
        return _write_in(Path(), content)
    return _write_in(Path(tempfile.mkdtemp(prefix="keysift-demo-")), content)


def _write_in(folder: Path, content: bytes) -> Path:
    path = next(path for path in _names(folder) if _is_ours_to_write(path))
    with written_whole(path) as temporary:
        temporary.write_bytes(content)
    return path


def _names(folder: Path) -> Iterator[Path]:
    yield folder / "keysift-demo.html"
    yield from (folder / f"keysift-demo-{number}.html" for number in count(2))


def _is_ours_to_write(path: Path) -> bool:
    return not path.is_symlink() and (
        not path.exists() or (path.is_file() and path.read_bytes().endswith(_MARK))
    )
