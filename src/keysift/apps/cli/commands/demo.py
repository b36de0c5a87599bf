"""keysift demo."""

import csv
import io
import json
import os
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import keysift
from keysift.apps.cli.messages import say, working
from keysift.core.atomic import numbered_paths, write_whole
from keysift.errors import KeysiftError

_HELD_OUT_EVERY = 15
_LABELLED, _NEW = Path("shop-reviews.csv"), Path("new-reviews.csv")
_MARK = b"\n<!-- Written by keysift demo, which may replace this file. -->\n"


def demo(
    label: Annotated[
        bool, Option("--label", help="Label the sample yourself, in your browser. Your answers are not kept.")
    ] = False,
    sheets: Annotated[
        bool, Option("--sheets", help="Only write the sample as two CSV files, to try the commands on.")
    ] = False,
) -> None:
    """See keysift at work on a sample of shop reviews.

    It trains a model on the bundled, model-written reviews, and explains some that the model has not seen.
    The page keysift-demo.html, which it writes in the current folder, shows them highlighted.

    Examples:
        keysift demo
        # Get two sheets on which to try the other commands.
        keysift demo --sheets
    """
    from keysift.apps.cli.terminal.explanations import print_explanations
    from keysift.apps.cli.terminal.model_summary import print_model

    sample = (files("keysift") / "sample" / "reviews.jsonl").read_bytes()
    rows = [json.loads(line) for line in sample.splitlines()]
    if label and sheets:
        raise BadParameter("--label is given too. Give one of the two.", param_hint="--sheets")
    if label:
        _label([row["text"] for row in rows])
        return
    held_out = rows[::_HELD_OUT_EVERY]
    del rows[::_HELD_OUT_EVERY]
    if sheets:
        _write_sheets(rows, held_out)
        return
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
    print("To get them as sheets, for the tutorial: keysift demo --sheets")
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


def _write_sheets(labelled: list[dict[str, str]], new: list[dict[str, str]]) -> None:
    contents = {_LABELLED: _as_csv(labelled, ["text", "label"]), _NEW: _as_csv(new, ["text"])}
    for path, content in contents.items():
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content):
            raise KeysiftError(
                f"{path} exists and is not the sample, so nothing was written. "
                "Move it, or run this in another folder."
            )
    for path, content in contents.items():
        write_whole(path, content)
    say(f"Wrote {_LABELLED}, with {len(labelled)} labelled reviews, and {_NEW}, with {len(new)} to label.")
    say("They are model-written and easy: real data scores lower.")


def _as_csv(rows: list[dict[str, str]], columns: list[str]) -> bytes:
    content = io.StringIO()
    writer = csv.DictWriter(content, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return content.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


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
