"""The labelling page: its routes, and the process that serves it."""
