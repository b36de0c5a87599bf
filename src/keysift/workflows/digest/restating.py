"""Tell the terms that say nothing new: a verdict, the label again, or the subject of all the texts."""

import numpy as np

from keysift.core.arrays import Array
from keysift.workflows.digest.candidates import ThemeCandidates
from keysift.workflows.digest.key_terms import KeyTerms
from keysift.workflows.digest.senses import Senses
from keysift.workflows.labelling.keywords.term_scores import stems_of
from keysift.workflows.naming.stop_words import GENERAL, GLUE, VERDICTS

# The second of each pair is for the multilingual model, to which all words are more alike.
VERDICT_LIKENESS, EMPTY_LIKENESS, SYNONYM_LIKENESS = (0.47, 0.7), (0.68, 0.7), (0.55, 0.6)
LABEL_SHARE, LABEL_LIKENESS = 1 / 3, 0.25  # a term in this share of a label's texts, and this like its name
SUBJECT_SHARE, SUBJECT_TEXTS = 0.25, 1_000  # a term in this share of all texts, if there are so many


def says_nothing_new(
    candidates: ThemeCandidates, senses: Senses, key: KeyTerms, label: str, size: int
) -> Array:
    """For each of the key terms of a label that has `size` texts."""
    spellings = [candidates.spellings[term] for term in key.terms.tolist()]
    label = label.replace("_", " ").lower()
    label_stems = set(stems_of(label).split())
    restates = np.array([set(stems_of(term).split()) <= label_stems for term in spellings], np.bool_)
    if not senses.has_encoder:
        return restates
    meanings, kind = senses.of_terms(spellings), int(senses.is_multilingual)
    to_verdicts = np.sort(meanings @ senses.of_terms(VERDICTS.split()).T, 1)[:, -3:].mean(1)
    is_empty = (meanings @ senses.of_terms((GLUE + GENERAL).split()).T).max(1) > EMPTY_LIKENESS[kind]
    to_label = meanings @ senses.of_terms([label])[0]
    restates |= (key.counts >= LABEL_SHARE * size) & (to_label >= LABEL_LIKENESS)
    texts = candidates.in_texts.shape[0]
    everywhere = np.flatnonzero(candidates.in_texts.sum(0) >= SUBJECT_SHARE * max(texts, SUBJECT_TEXTS))
    subjects = senses.of_terms([candidates.spellings[term] for term in everywhere.tolist()])
    label_words = np.vstack([meanings[restates], senses.of_terms(label.split())])
    restates |= (meanings @ label_words.T).max(1, initial=0) >= SYNONYM_LIKENESS[kind]
    restates |= np.isin(candidates.heads[key.terms], key.terms[restates])  # "no luggage", in "Lost Luggage"
    is_empty |= (meanings @ subjects.T).max(1, initial=0) >= SYNONYM_LIKENESS[kind]
    is_plain = candidates.heads[key.terms] == key.terms  # "not sealed" says more than "sealed"
    is_verdict = np.isin(candidates.heads[key.terms], everywhere)  # "not taste", where all speak of taste
    return np.asarray(restates | is_verdict | (is_empty & is_plain) | (to_verdicts > VERDICT_LIKENESS[kind]))
