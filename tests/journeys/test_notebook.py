"""The example notebook, in a real kernel."""

import html
import re

import nbformat
from nbclient import NotebookClient

from tests.support.installation import ROOT, Installation, wait_until
from tests.support.servers import is_listening

FIRST = """
import sys
import secondguess as sg
sg.Study, sg.score
assert not {"torch", "django", "ml", "config"} & sys.modules.keys()
"""
LAST = """
from urllib.request import urlopen
assert built.serve() is server
assert b"<form" in urlopen(built.link).read()
print(server.url)
"""


def test_the_example_runs_beside_the_researchers_own_modules(tmp_path):
    (packages := tmp_path / "packages").mkdir()
    (packages / "secondguess").symlink_to(ROOT)
    for name in ("config", "ml", "apps", "manage"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('This is the researcher’s.')")
    notebook = nbformat.read(ROOT / "examples/notebooks/shap.ipynb", as_version=4)
    cell = nbformat.v4.new_code_cell
    notebook.cells = [cell(FIRST), *notebook.cells, cell(LAST)]
    folders = dict.fromkeys(["TMPDIR", "IPYTHONDIR"], str(tmp_path))
    environment = Installation(tmp_path, PYTHONPATH=str(packages), **folders).env

    NotebookClient(notebook, timeout=180).execute(cwd=tmp_path, env=environment)

    outputs = [output for each in notebook.cells for output in each.get("outputs", ())]
    shown = [output.data for output in outputs if "data" in output]
    _, preview, power, scores, comparisons, figure = shown
    ne, shap = map(html.unescape, re.findall(r'srcdoc="(.*?)"', preview["text/html"], re.DOTALL))
    assert ('class="for-' in ne, 'class="for-' in shap) == (False, True)
    assert "60 seats" in power["text/plain"]
    assert re.search(r"ne +30 .*SHAP +30 .*simulated.*True", scores["text/plain"], re.DOTALL)
    assert re.search(r"replication +ne +SHAP +0\.\d", comparisons["text/plain"])
    assert "image/png" in figure
    # The server ends with its kernel.
    port = int(outputs[-1].text.rpartition(":")[2])
    wait_until(lambda: not is_listening(port))
