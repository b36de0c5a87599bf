"""Fine-tune the `bert` method's encoder on the passages that sift picks out of fold."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.data.vectors.sources import DEFAULT_VECTORS
from keysift.methods.cascade.cascade import LONGEST_PASSAGE
from keysift.methods.contract import HeldOut, TrainingSet
from keysift.methods.deep.onnx_export import Export
from keysift.methods.deep.passages import ids_of, passage_of
from keysift.methods.nets.bert import Bert
from keysift.methods.nets.sequences import Sequences, join
from keysift.methods.nets.settings import FINE_TUNING
from keysift.methods.nets.training_loop import SHORTEST_ROUND
from keysift.methods.nets.transformer import Encoder, PieceReader, config_of

DEFAULTS: dict[str, Any] = {"encoder": DEFAULT_VECTORS, "pooling": "mean", "max_words": 126, "patience": 0}
# The learning rate falls with an encoder's size, which is its layers times the square of their width.
RATE_TIMES_SIZE, RATES = 180, (1e-5, 2e-4)
# So many epochs that the encoder sees about this many rows, or this many for each label if that is more.
LEAST_ROWS, ROWS_A_LABEL, EPOCHS = 8000, 1500, (1, 10)


class EncoderFit(NamedTuple):
    saved: Section  # the settings and the tokenizer
    graph: bytes
    held_out: HeldOut
    passages: list[list[int]]  # of the held-out rows


def chosen_settings(data: TrainingSet, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The encoder's settings. This fetches its description, so a wrong name is refused before any work."""
    chosen: dict[str, Any] = (
        FINE_TUNING | DEFAULTS | {name: value for name, value in settings.items() if name in FINE_TUNING}
    )
    config = config_of(str(chosen["encoder"]))
    if "learning_rate" not in settings:
        size = config.num_hidden_layers * config.hidden_size**2
        chosen["learning_rate"] = float(f"{np.clip(RATE_TIMES_SIZE / size, *RATES):.1g}")
    if "epochs" not in settings:
        wanted = max(LEAST_ROWS, ROWS_A_LABEL * data.targets.count)
        least_rows = SHORTEST_ROUND * int(chosen["batch_size"])  # an epoch of tiny data is repeated
        rows = max(len(data.targets), least_rows)
        chosen["epochs"] = float(np.clip(round(wanted / rows), *EPOCHS))
    return chosen


def _passages(data: TrainingSet, importances: Array, reader: PieceReader, room: int) -> Iterator[Sequences]:
    for first, scan in zip(data.texts.chunk_texts.tolist(), data.texts.scans(), strict=False):
        data.progress("Choosing sentences", first, len(data.targets))
        of_chunk = importances[data.texts.text_sentences[first] :]
        passages = [
            passage_of(reader, scan, text, of_chunk, room) for text in range(len(scan.text_words) - 1)
        ]
        ids = np.array([piece for passage in passages for piece in ids_of(passage)], np.int32)
        words = np.concatenate([np.empty(0, np.int64), *(part.words for parts in passages for part in parts)])
        yield Sequences.of(ids, words, scan.sentence_words, scan.text_words)


def tune(data: TrainingSet, settings: Mapping[str, Any], importances: Array) -> EncoderFit:
    most_words = min(settings["max_words"] or LONGEST_PASSAGE, LONGEST_PASSAGE)
    with Bert.untrained(data, {**settings, "max_words": most_words}) as bert:
        assert isinstance(bert.net, Encoder)
        assert isinstance(bert.reader, PieceReader)
        bert.net.keep_all_attention()
        room = bert.options["max_words"]
        export = Export(bert.net, bert.reader, bert.options["encoder"], room)
        texts = join(list(_passages(data, importances, bert.reader, room)))
        saved, held_out = bert.learn(data, texts, hashlib.sha256(texts.ids.data).hexdigest())
        data.progress("Exporting the encoder", 0, 1)
        graph = export.graph()
    held = texts.take(held_out.rows)
    passages = [ids.tolist() for ids in np.split(held.ids, held.text_items[1:])[:-1]]
    saved = Section(saved.values, {"reader.tokenizer": saved.arrays["reader.tokenizer"]})
    return EncoderFit(saved, graph, held_out, passages)
