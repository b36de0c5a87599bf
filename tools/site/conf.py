"""Sphinx's settings for `make docs`.

The source folder is the repository's root, so a page's relative links hold both in the site and in the files.
The pages are plain Markdown. The three extensions beside this file add what only the site has.
"""

import sys
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.highlighting import lexers

import keysift

sys.path.insert(0, str(Path(__file__).parent))

project, release = "keysift", keysift.__version__
root_doc = "docs/index"
include_patterns = ["*.md", "docs/**", "benchmarks/**"]
exclude_patterns = [".*", "node_modules", "site"]
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sidebar",
    "python_reference",
    "command_reference",
]

myst_heading_anchors = 4
myst_enable_extensions = ["deflist", "html_image"]
highlight_language = "text"
lexers["csv"] = TextLexer()
smartquotes = False  # it would turn "--" into a dash, and curl the quotes of a string

autodoc_member_order = "groupwise"  # source order is lost on inherited members, and on Model
autodoc_typehints = "none"
autodoc_mock_imports = ["pandas", "pyarrow", "pyspark"]  # hundreds of megabytes, for two docstrings
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = napoleon_use_rtype = False
default_role = "literal"
nitpicky = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"keysift {release}"
html_static_path, html_css_files = ["static"], ["manual.css"]
html_extra_path = ["root"]
html_copy_source = html_show_copyright = html_use_index = html_domain_indices = False
