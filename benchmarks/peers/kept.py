"""Each peer trained once on each set. Its model and its test labels are kept, since they take minutes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.data import SPACELESS_SETS, DataFolder, Split
from benchmarks.peers import linear
from benchmarks.peers.fast_text import FastTextPeer


class Peer(NamedTuple):
    title: str
    train: Callable[[Split, bool], Any]
    load: Callable[[Path], Any] = linear.LinearPeer.load


TFIDF_WORDS = Peer("TF-IDF words", linear.tfidf_words)
TFIDF_CHARACTERS = Peer("TF-IDF characters", linear.tfidf_characters)
NBSVM = Peer("NBSVM", linear.nbsvm)
MINILM = Peer("MiniLM", linear.frozen_minilm)
FASTTEXT = Peer("fastText", FastTextPeer.train, FastTextPeer.load)
PEERS = [TFIDF_WORDS, TFIDF_CHARACTERS, NBSVM, MINILM, FASTTEXT]


class Trained(NamedTuple):
    predicted: list[Any]  # for the test texts
    chosen: str
    model_path: Path


def trained(peer: Peer, data: DataFolder, name: str, scratch: Path) -> Trained:
    stem = scratch / "peers" / f"{name}.{peer.title.lower().replace(' ', '-')}"
    result, model_path = Path(f"{stem}.json"), Path(f"{stem}.model")
    if not result.exists():
        stem.parent.mkdir(exist_ok=True)
        train, test = data.train_and_test(name)
        model = peer.train(train, name in SPACELESS_SETS)
        model.save(model_path)
        result.write_text(json.dumps([model.predict(model.prepare(test.texts)), model.chosen]))
    return Trained(*json.loads(result.read_text()), model_path)
