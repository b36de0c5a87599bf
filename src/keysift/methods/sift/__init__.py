"""sift, the default method: weigh phrases against the labels, and let the key sentences decide."""
