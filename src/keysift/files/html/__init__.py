"""HTML pages, with their templates, style sheets and scripts."""
