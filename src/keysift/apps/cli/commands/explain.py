"""keysift explain."""

import os
from typing import Annotated

from typer import Argument, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.help_layout import EVIDENCE
from keysift.apps.cli.messages import note, print_json, working


def explain(
    model_path: flags.ModelPath,
    texts: Annotated[
        list[str],
        Argument(
            metavar="TEXT",
            help="One or more texts, each in quotes. Give - to read all of standard input as one text.",
        ),
    ],
    label: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="Explain this label in place of the predicted one.",
            rich_help_panel=EVIDENCE,
        ),
    ] = None,
    *,
    why_not: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="Show what made the predicted label win over this one.",
            rich_help_panel=EVIDENCE,
        ),
    ] = None,
    evidence: flags.EvidenceFlags,
    encoding: Annotated[
        str, Option(metavar="NAME", help="The encoding of standard input, such as cp1252 or utf-16.")
    ] = "utf-8",
    as_json: Annotated[
        bool, Option("--json", help="Print a JSON object, or a list for several texts.")
    ] = False,
) -> None:
    """Show one text's label, key sentences and keywords.

    It prints the text with its key sentences in bold and its keywords underlined, and then lists them with
    their weights.

    With the default method, a weight is the sentence's or word's exact part of the score. With another
    method, a last line says what the weights mean. What an embed or deep model's encoder read is in italics.

    Examples:
        keysift explain reviews.keysift "The box came late. I want a refund."
        keysift explain reviews.keysift "The box came late." --why-not billing
    """
    from keysift.apps.cli.terminal.explanations import print_explanations
    from keysift.core.text_file import read_all_of_stdin, read_argument
    from keysift.data.labels import find_label

    flags.check_one_question(label, why_not)
    counts = evidence.arguments()
    model = keysift.load(model_path)
    if why_not is not None:
        counts |= {"why_not": model.labels[find_label(why_not, model.labels, "--why-not")], "against": True}
    for name in filter(os.path.isfile, texts):
        note(f"{name} is explained as a text. For the rows in that file, use `keysift predict`.")
    texts = [read_all_of_stdin(encoding) if text == "-" else read_argument(text, encoding) for text in texts]
    with working(bar=False):
        found = list(model.explain(texts, label=label, **counts))
    if as_json:
        print_json(found[0].to_dict() if len(found) == 1 else [one.to_dict() for one in found])
    else:
        print_explanations(found)
