"""The architecture page matches the imports."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/keysift"
TABLE = (ROOT / "docs/architecture.md").read_text("utf-8").split("|---|---|\n")[1].split("\n\n")[0]
ROWS = {
    name.removesuffix(".py").strip("/").replace("/", "."): row
    for row, line in enumerate(TABLE.splitlines())
    for name in re.findall(r"`(.*?)`", line.split("|")[1])
}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def row_of(module):
    return ROWS[module] if module in ROWS else ROWS[module.partition(".")[0]]


@pytest.mark.parametrize("part", ROWS)
def test_a_part_imports_nothing_above_it(part):
    own = [module for module in MODULES if f"{module}.".startswith(f"{part}.")]
    assert own
    for module in own:
        for node in ast.parse(MODULES[module].read_text("utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("keysift."):
                assert row_of(node.module.removeprefix("keysift.")) >= row_of(module), (module, node.module)


def test_every_part_is_on_the_page():
    assert {module.partition(".")[0] for module in MODULES} <= ROWS.keys()
