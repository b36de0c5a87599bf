"""embed beside sentence-transformers, by the clock and with nothing remembered."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import keysift
from benchmarks import minilm
from benchmarks.data import DataFolder
from benchmarks.learning.cells import KEYSIFT, TITLES
from benchmarks.learning.draws import ALL, Size, draw, shuffled_splits
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import timed

SETS = ["imdb", "banking77"]
TRAININGS = {"unlabelled": Size(200), "embed": ALL}
BATCHES = (1, 8, 32, 128)
ROUNDS, OUR_TEXTS, THEIR_TEXTS, WARM_UP_TEXTS = 3, 1000, 300, 20
COMPARED_TEXTS = 100  # of each set


def sentence_transformer(threads: int) -> Any:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(threads)
    return SentenceTransformer(minilm.ENCODER, device="cpu")


def rate(work: Any, texts: list[str], **options: object) -> float:
    return len(texts) / timed(partial(work, texts, **options))[1]


def speed_row(name: str, model: "keysift.Model", texts: list[str], threads: int) -> Row:
    encode, predict = sentence_transformer(threads).encode, partial(model.predict, threads=threads)
    for work in (encode, predict):
        work(texts[-WARM_UP_TEXTS:])
    batch = max(BATCHES, key=lambda size: rate(encode, texts[:THEIR_TEXTS], batch_size=size))
    # The two take turns, and each round has new texts, so that nothing read before can be reused.
    rounds = [texts[start : start + OUR_TEXTS] for start in range(0, len(texts), OUR_TEXTS)][:ROUNDS]
    rates = [(rate(predict, some), rate(encode, some[:THEIR_TEXTS], batch_size=batch)) for some in rounds]
    ours, theirs = map(max, zip(*rates, strict=True))
    return {
        "set": name,
        "embed's effort": f"{model.settings['effort']:g}",
        "embed": f"{ours:,.0f}",
        "sentence-transformers": f"{theirs:,.0f}",
        "its batch size": batch,
        "ratio": times(ours / theirs),
    }


def run(data: DataFolder, sets: list[str], threads: int) -> None:
    trainings, speeds = [], []
    for name in (name for name in SETS if name in sets):
        for system, size in TRAININGS.items():
            rows = draw(data, name, size, 0)
            model, seconds = timed(KEYSIFT[system](rows, threads))
            labelled = f"{len(rows.labelled.texts):,}"
            trainings.append(
                {
                    "set": name,
                    "system": TITLES[system],
                    "labelled rows": labelled,
                    "seconds": f"{seconds:.0f}",
                }
            )
            if system == "embed":
                speeds.append(speed_row(name, model, rows.test.texts, threads))
    print_table(f"Texts a second on {threads} threads:", speeds)
    print_table(f"Training by the clock, on {threads} threads:", trainings)


def agreement_rows(data: DataFolder, sets: list[str], threads: int) -> Iterator[Row]:
    """Does the MiniLM peer give the vectors of sentence-transformers?"""
    theirs = sentence_transformer(threads)
    for name in (name for name in SETS if name in sets):
        texts = shuffled_splits(data, name)[0].texts[:COMPARED_TEXTS]
        cosines = (minilm.encode(texts, threads) * theirs.encode(texts, normalize_embeddings=True)).sum(1)
        yield {
            "set": name,
            "texts": len(texts),
            "mean": f"{cosines.mean():.4f}",
            "least": f"{cosines.min():.4f}",
        }
