"""When unlabelled rows teach, and which of them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.data.row_roles import OLD_LABEL
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.language import default_vectors
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import VectorSource
from keysift.errors import KeysiftError, warn
from keysift.model.options import FEW_LABELLED, Options
from keysift.training.examples import Examples, examples_among
from keysift.training.out_of_core import is_large
from keysift.training.rows import Rows

MOST_WITH_HINTS = 50_000  # unlabelled rows; more teach next to nothing
MOST_BY_DEFAULT, MOST_BYTES_BY_DEFAULT = 10_000, 12 << 20  # the same where nobody asked for the wait


def _new_texts(rows: Rows, labelled: Array, unlabelled: Array) -> Array:
    """Without the rows whose text is labelled in another row."""
    known = {" ".join(rows.texts[row].split()) for row in labelled.tolist()}
    if not known:
        return unlabelled
    is_new = [" ".join(rows.texts[row].split()) not in known for row in unlabelled.tolist()]
    return np.asarray(unlabelled[np.array(is_new, np.bool_)])


def examples_with_unlabelled(given: Rows, options: Options, threads: int) -> Examples | None:
    """The labelled rows and a sample of the others; nothing else is scanned. None if no others teach."""
    is_asked_for = options.is_guided and not given.multilabel
    if not (is_asked_for or options.may_learn_unlabelled):
        return None
    has_label = given.has_label
    if has_label.all():
        return None
    sizes = given.texts.sizes()
    can_teach = (sizes > 0) & (given.weights > 0)
    labelled, unlabelled = np.flatnonzero(can_teach & has_label), np.flatnonzero(can_teach & ~has_label)
    count = int((given.roles[labelled] != OLD_LABEL).sum())
    if not len(unlabelled) or not (count or (is_asked_for and options.keywords)):
        return None
    are_few = count < FEW_LABELLED and len(unlabelled) >= count and not is_large(given.take(labelled))
    if not (are_few or is_asked_for):
        return None

    sample = np.random.default_rng(options.seed).permutation(unlabelled)[:MOST_WITH_HINTS]
    if not is_asked_for:
        sample = sample[
            : min(MOST_BY_DEFAULT, np.searchsorted(offsets_of(sizes[sample]), MOST_BYTES_BY_DEFAULT))
        ]
    has_text, scanned = sizes > 0, np.union1d(labelled, sample)
    words = ScannedTexts(given.texts.take(scanned), options.training_ignore_rules(), threads).text_words
    has_text[scanned] = np.diff(words) > 0
    labelled = labelled[has_text[labelled]]
    count = int((given.roles[labelled] != OLD_LABEL).sum())
    are_few = are_few and int(has_text[sample].sum()) * len(unlabelled) >= count * len(sample)
    sample = _new_texts(given, labelled, sample[has_text[sample]])
    if not (len(sample) and (are_few or is_asked_for) and (count or (is_asked_for and options.keywords))):
        return None

    examples = examples_among(given, has_text, np.union1d(labelled, sample), options, threads)
    if not are_few or options.keywords or options.vectors != "auto":
        return examples
    source = default_vectors(examples.texts)
    with suppress(KeysiftError):
        return replace(examples, default_encoder=source, encoder=SentenceEncoder.of(VectorSource(source)))
    if not options.method_type.needs_encoder:  # such a method stops, and says why
        warn(
            f"The unlabelled rows were skipped: they need the encoder {source}, which could not be fetched. "
            "Check the network, or use --vectors none not to try."
        )
    return examples if is_asked_for else None
