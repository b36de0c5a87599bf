"""Keep the rows that a model picked or corrected out of the score.

Such rows teach as well as any, but new texts are not like them: `suggest` picks hard ones, and `audit` picks
those on which the model disagrees with the label. A correction even carries what the other rows' labels
said, so a fold that learnt it would have seen its own test. A corrected row therefore stands twice:
cross-validation goes by its old label throughout, and only the final model learns the new one.
That makes the final model more confident than the folds; training/corrections.py measures by how much.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.folds import FOLDS

ORDINARY, PICKED, OLD_LABEL, NEW_LABEL = range(4)  # the roles of a row


def is_fair(roles: Array) -> Array:
    """Whether each row is like the texts to come, and so can be scored."""
    return np.isin(roles, (ORDINARY, OLD_LABEL))


def learnt_rows(folds: Array, roles: Array) -> Array:
    """(FOLDS + 1, rows) whether a row is learnt as each fold is held out, and then by the final model."""
    by_fold = (folds != np.arange(FOLDS)[:, None]) & (roles != NEW_LABEL)
    return np.vstack([by_fold, roles != OLD_LABEL])
