"""keysift beside fastText and scikit-learn. The method of each part is in docs/benchmarks.md."""
