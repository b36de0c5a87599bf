"""From the caller's rows to a model: check, sample, pseudo-label, fit a method, calibrate."""
