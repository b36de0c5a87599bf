"""Names and folders. The layers are held by import-linter, in pyproject.toml."""

import ast
from collections import defaultdict

from support import PROJECT

SOURCE, TESTS = PROJECT / "src" / "keysift", PROJECT / "tests"


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(path.relative_to(SOURCE)))
    assert "Model" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_the_folders_of_the_tests_mirror_those_of_the_source():
    packages = {path.parent.relative_to(SOURCE) for path in SOURCE.rglob("__init__.py")}
    tested = {path.parent.relative_to(TESTS) for path in TESTS.rglob("test_*.py")}
    assert tested - packages == set()
    assert {path.parts[:1] for path in packages} == {path.parts[:1] for path in tested}
