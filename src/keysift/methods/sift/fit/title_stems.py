"""A title names its text's subject. A few rare rows cannot show that, so its words count more by rule."""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.methods.sift.fit.corpus import STEM, Corpus
from keysift.methods.sift.titles import with_titles

TITLE_SCALE = 2  # of a title's stems, against a body's
# Of rare rows. Fewer titles hold too few of the subject's words to do without the stems of the bodies.
FEWEST_TITLES = 10


def title_stems(texts: ScannedTexts, corpus: Corpus) -> Array:
    """The ids of the stems that only the words of titles have, in the recipe *titled*."""
    scans = map(texts.scan, range(len(texts.chunks)))
    is_in_title = np.concatenate([with_titles(scan).hashes[:, 1] != scan.hashes[:, 1] for scan in scans])
    return np.flatnonzero((corpus.lengths == STEM) & is_in_title[corpus.first_place])
