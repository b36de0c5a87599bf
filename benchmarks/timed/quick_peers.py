"""Peers of which only the speed of prediction is measured. More training would not make them faster."""

from benchmarks.data import Split
from benchmarks.measuring import temporary_folder
from benchmarks.systems import FastText, TfidfWords

TRAINING_ROWS = 5000


def quick_fasttext(set_name: str, train: Split) -> FastText:
    peer = FastText(set_name)
    with temporary_folder() as folder:
        peer.model = peer.trainer(train.sample(TRAINING_ROWS, seed=0), folder)(epoch=1)
    return peer


def quick_tfidf(set_name: str, train: Split) -> TfidfWords:
    peer = TfidfWords(set_name)
    with temporary_folder() as folder:
        peer.model = peer.trainer(train.sample(TRAINING_ROWS, seed=0), folder)()
    return peer
