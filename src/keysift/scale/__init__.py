"""Training on more texts than memory holds: on disk, or on a cluster."""
