import ast
from collections import Counter

from tests.support.installation import ROOT

# Django looks for these by name.
FIXED = {"Command", "Migration"}
# One is a table, and the other is `secondguess.Study`. No module imports both.
FIXED |= {"Study"}


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for folder in ("apps", "benchmarks", "config", "ml")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ClassDef)
    )
    assert {name for name, count in names.items() if count > 1} == FIXED
