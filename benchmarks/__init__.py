"""keysift beside its peers. README.md says how to run the parts, and what data they need."""

import warnings

from keysift import KeysiftWarning

# Advice about the data would break up the tables. Set on import, this holds in every child process too.
warnings.simplefilter("ignore", KeysiftWarning)
warnings.filterwarnings("ignore", "The number of unique classes")  # scikit-learn, with few rows a label
