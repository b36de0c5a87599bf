"""From what training found to the arrays of the model file."""

import numpy as np

from keysift.core.arrays import offsets_of
from keysift.core.sections import Section, pack_strings
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.fit.aliases import AliasFinder
from keysift.methods.sift.fit.parts import PartedCorpus
from keysift.methods.sift.fit.steps import SiftFit
from keysift.methods.sift.fit.top_phrases import top_phrases
from keysift.methods.sift.phrases import FREE, LOW_HALF, lay_out


def pack(data: TrainingSet, trained: SiftFit) -> Section:
    corpus, columns = trained.corpus, trained.columns
    salient = np.flatnonzero(trained.saliences)
    has_parts = isinstance(corpus, PartedCorpus)
    is_kept = np.bincount(np.append(columns.phrases, salient), minlength=len(corpus.keys)) > 0
    if has_parts:  # a word that is left out would be taken for an unknown one
        is_kept |= corpus.lengths == 1
    kept = np.flatnonzero(is_kept)
    aliases = AliasFinder(data).among(data.words.keys, corpus.keys[is_kept & (corpus.lengths == 1)])
    keys, among_keys = np.unique(corpus.keys[kept], return_inverse=True)
    layout = lay_out(keys)
    new_ids = np.zeros(len(corpus.keys), np.uint32)
    new_ids[kept] = layout.ids[among_keys]
    checks, squares = np.full(layout.size, FREE, np.uint32), np.zeros(layout.size, np.float16)
    checks[layout.ids], squares[new_ids[kept]] = keys & LOW_HALF, trained.squares[kept]
    saliences = np.zeros(layout.size if len(salient) else 0, np.float16)
    saliences[new_ids[salient]] = trained.saliences[salient]
    top = top_phrases(data, trained)
    arrays = {
        "pilots": layout.pilots,
        "checks": checks,
        "masses": squares,
        "saliences": saliences,
        "offsets": columns.offsets,
        "phrases": new_ids[columns.phrases],
        "weights": columns.weights.astype(np.float16),
        **trained.attention._asdict(),
        **aliases.saved(),
        "top_offsets": offsets_of([len(of_label) for of_label in top]),
        "top_phrases": pack_strings([phrase for of_label in top for phrase, _ in of_label]),
        "top_weights": np.array([weight for of_label in top for _, weight in of_label], np.float32),
    }
    values = {"recipe": corpus.recipe, "cost": trained.cost, "rounds": trained.rounds, "phrases": len(keys)}
    values["parts"] = "use" if has_parts else "ignore"
    if data.guesses is not None:
        values["guess_weight"] = trained.guess_weight
    if data.marks is not None:
        values["marks"] = "use" if trained.uses_marks else "ignore"
    return Section(values, arrays)
