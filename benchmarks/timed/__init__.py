"""Parts that measure time and memory, and so need an idle machine."""
