"""`--method embed` beside sentence-transformers, by the clock on two threads.

embed is trained on all of banking77 and on 4,000 reviews of imdb, and predicts at its default effort.
sentence-transformers encodes with the same encoder, at the best of four batch sizes, and is not charged for a
classifier. They take turns for three rounds of new texts, and each keeps its best rate. A round has 500 texts
for embed, and the first 100 of them for sentence-transformers.

The two do not do the same work. embed runs the encoder in int8, and only on the texts that it is least sure
of; the effort is their share of the held-out rows. sentence-transformers encodes every text, in float32 on
PyTorch. That is its default; its ONNX and OpenVINO backends, which can run int8, were not timed.

The second table times one training of embed, and one of sift on 200 labelled and 4,000 unlabelled rows.
The last table checks the MiniLM peer of the other parts, which runs on keysift's int8 runtime.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import keysift
from benchmarks.bench import Bench
from benchmarks.data import DataFolder
from benchmarks.learning.draws import Draw, draw, shuffled_splits
from benchmarks.learning.learners import EMBED, UNLABELLED
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import timed
from benchmarks.peers import minilm

SETS = ["imdb", "banking77"]
THREADS = 2
# The labelled rows, and the options.
TRAININGS = {UNLABELLED: (200, {"takes_unlabelled": True}), EMBED: (None, {"method": "embed"})}
WARM_UP_ROWS = 60
BATCHES = (1, 8, 32, 128)
ROUNDS, OUR_TEXTS, THEIR_TEXTS, WARM_UP_TEXTS = 3, 500, 100, 20
COMPARED_TEXTS = 100  # of each set


def sentence_transformer() -> Any:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(THREADS)
    return SentenceTransformer(minilm.ENCODER, device="cpu")


def rate(work: Any, texts: list[str], **options: object) -> float:
    return len(texts) / timed(partial(work, texts, **options))[1]


def speed_row(name: str, model: "keysift.Model", texts: list[str]) -> Row:
    encode, predict = sentence_transformer().encode, partial(model.predict, threads=THREADS)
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


def agreement_rows(data: DataFolder, sets: list[str]) -> Iterator[Row]:
    """Does the MiniLM peer give the vectors of sentence-transformers?"""
    theirs = sentence_transformer()
    for name in sets:
        texts = shuffled_splits(data, name)[0].texts[:COMPARED_TEXTS]
        cosines = (minilm.encode(texts, THREADS) * theirs.encode(texts, normalize_embeddings=True)).sum(1)
        yield {
            "set": name,
            "texts": len(texts),
            "mean": f"{cosines.mean():.4f}",
            "least": f"{cosines.min():.4f}",
        }


def run(bench: Bench) -> None:
    trainings, speeds, names = [], [], bench.among(SETS)
    for name in names:
        for system, (size, options) in TRAININGS.items():
            rows = draw(bench.data, name, size)
            train = partial(Draw.train_keysift, threads=THREADS, **options)
            few = draw(bench.data, name, WARM_UP_ROWS)
            train(few._replace(unlabelled=few.unlabelled[: 2 * WARM_UP_ROWS]))  # loads the kernels
            model, seconds = timed(partial(train, rows))
            labelled = f"{len(rows.labelled.texts):,}"
            trainings.append(
                {"set": name, "system": system, "labelled rows": labelled, "seconds": f"{seconds:.0f}"}
            )
            if system == EMBED:
                speeds.append(speed_row(name, model, rows.test.texts))
    print_table("Texts a second:", speeds)
    print_table("Training:", trainings)
    print_table(
        "The cosine between the peer's vectors and sentence-transformers':", agreement_rows(bench.data, names)
    )
