"""Compile the kernels that a sift model may need and `keysift demo` does not call."""

import json
from importlib.resources import files
from importlib.util import find_spec

import keysift
from keysift.model.explain.explanation import columns_of

_RARE_TEXTS = [
    "配達が遅いです。",  # a script without spaces
    "Broken zyzzyva quagga axolotl, write to someone@example.com",  # unfamiliar, with an address
]


def warm_up() -> None:
    sample = (files("keysift") / "sample" / "reviews.jsonl").read_bytes()
    rows = [json.loads(line) for line in sample.splitlines()]
    model = keysift.train(
        [row["text"] for row in rows], [row["label"] for row in rows], ignore_words=["shop"]
    )
    model.predict(_RARE_TEXTS)
    model.explain(_RARE_TEXTS)
    for call in (model.predict, model.predict_proba, model.explain):
        call(_RARE_TEXTS[0])
    if find_spec("pydantic_core"):  # it comes with the extra `serve`
        from keysift.apps.server.json_rows import json_rows

        json_rows(_RARE_TEXTS, columns_of(model.explain(_RARE_TEXTS)))


if __name__ == "__main__":
    warm_up()
