"""The example notebook, in a real kernel."""

import html
import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.installation import ROOT, on_the_tests_database, wait_until
from tests.support.servers import is_listening

FIRST = """
import sys
the_kernels = set(sys.modules)
import secondguess as sg
sg.Study, sg.score
assert not {"torch", "django", "ml", "config"} & (sys.modules.keys() - the_kernels)
"""
LAST = """
from urllib.request import urlopen
assert built.serve() is server
assert b"<form" in urlopen(link).read()
print(server.url)
"""


@pytest.mark.django_db(transaction=True)
def test_the_example_runs_beside_the_researchers_own_modules(tmp_path):
    (packages := tmp_path / "packages").mkdir()
    (packages / "secondguess").symlink_to(ROOT)
    for name in ("config", "ml", "apps", "manage"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('This is the researcher’s.')")
    notebook = nbformat.read(ROOT / "examples/notebooks/shap.ipynb", as_version=4)
    cell = nbformat.v4.new_code_cell
    notebook.cells = [cell(FIRST), *notebook.cells, cell(LAST)]
    # Compiling SHAP's helpers would take longer than running them.
    variables = dict.fromkeys(["TMPDIR", "IPYTHONDIR"], str(tmp_path)) | {"NUMBA_DISABLE_JIT": "1"}
    environment = on_the_tests_database(tmp_path, PYTHONPATH=str(packages), **variables).env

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
