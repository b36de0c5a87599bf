"""An HTTP API for a model, and a page to try it."""
