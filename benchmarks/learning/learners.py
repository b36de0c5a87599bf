"""How each system learns from a draw. A learner gives its labels for the draw's test texts."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import keysift
from benchmarks.learning.draws import Draw
from benchmarks.peers import minilm
from benchmarks.peers.kept import MINILM, NBSVM, TFIDF_CHARACTERS, TFIDF_WORDS, Peer
from keysift.data.label_hints import name_words

SIFT, UNLABELLED, EMBED, SETFIT = "keysift", "keysift with unlabelled rows", "keysift embed", "SetFit"
FROM_NAMES, NEAREST_NAME = "keysift from names", "MiniLM's nearest name"


def with_keysift(draw: Draw, takes_unlabelled: bool = False, **options: object) -> Sequence[str]:
    return draw.train_keysift(takes_unlabelled, **options).predict(draw.test.texts)


def from_names(draw: Draw) -> Sequence[str]:
    return keysift.train(draw.unlabelled, keywords={name: [] for name in draw.names}).predict(draw.test.texts)


def nearest_name(draw: Draw) -> Sequence[str]:
    vectors = minilm.encode([" ".join(name_words(name)) for name in draw.names])
    return np.array(draw.names)[(minilm.encode(draw.test.texts) @ vectors.T).argmax(1)]


def with_peer(peer: Peer, draw: Draw) -> Sequence[str]:
    return peer.train(draw.labelled, False).predict(draw.test.texts)


def with_setfit(draw: Draw) -> Sequence[str]:
    import setfit
    import torch
    from datasets import Dataset

    torch.set_num_threads(1)
    model = setfit.SetFitModel.from_pretrained(minilm.ENCODER, device="cpu")
    rows = Dataset.from_dict({"text": draw.labelled.texts, "label": draw.labelled.labels})
    with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):  # its log would break up the tables
        quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        setfit.Trainer(
            model=model, args=setfit.TrainingArguments(scratch, **quiet), train_dataset=rows
        ).train()
    return model.predict(draw.test.texts)


Learner = Callable[[Draw], Sequence[str]]
OURS: dict[str, Learner] = {
    SIFT: with_keysift,
    UNLABELLED: partial(with_keysift, takes_unlabelled=True),
    EMBED: partial(with_keysift, method="embed"),
    FROM_NAMES: from_names,
}
PEERS: dict[str, Learner] = {
    **{peer.title: partial(with_peer, peer) for peer in (TFIDF_WORDS, TFIDF_CHARACTERS, NBSVM, MINILM)},
    SETFIT: with_setfit,
    NEAREST_NAME: nearest_name,
}


def accuracy(system: str, draw: Draw, scratch: Path) -> float:
    """A peer's is kept, since it does not change with keysift."""

    def measured() -> float:
        return float(np.mean(np.array((OURS | PEERS)[system](draw)) == draw.test.labels))

    if system in OURS:
        return measured()
    path = scratch / "peers" / f"{draw.name}.{len(draw.labelled.texts)} rows.{system}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(measured()))
    return json.loads(path.read_text())
