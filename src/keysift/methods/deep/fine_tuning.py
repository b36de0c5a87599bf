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
from keysift.methods.nets.transformer import Encoder, PieceReader
from keysift.methods.nets.tuning_defaults import rate_and_epochs

DEFAULTS: dict[str, Any] = {"encoder": DEFAULT_VECTORS, "pooling": "mean", "max_words": 126, "patience": 0}


class EncoderFit(NamedTuple):
    saved: Section  # the settings and the tokenizer
    graph: bytes
    held_out: HeldOut
    passages: list[list[int]]  # of the held-out rows


def chosen_settings(data: TrainingSet, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The encoder's settings. This fetches its description, so a wrong name is refused before any work."""
    given = {name: value for name, value in settings.items() if name in FINE_TUNING}
    chosen: dict[str, Any] = FINE_TUNING | DEFAULTS | given
    return chosen | rate_and_epochs(data, chosen["encoder"], chosen["batch_size"], least_epochs=1) | given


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
