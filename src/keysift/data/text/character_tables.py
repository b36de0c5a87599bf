"""Each character's kind and folded form, and the HTML entities. `tools/character_tables.py` wrote them."""

from importlib.resources import files

import numpy as np

with (files("keysift.data.text") / "characters.npz").open("rb") as _file, np.load(_file) as _tables:
    # An entry is a kind (5 bits), its folded form's length (5 bits; 0: unchanged) and its place in FOLDS.
    ENTRIES, FOLDS, ENTITIES = _tables["entries"], _tables["folds"], _tables["entities"]
