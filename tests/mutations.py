"""Break what matters most, one line at a time, and see that a test fails each time.

    .ci/with-services .venv/bin/python -m tests.mutations [WORD]

It works on a copy of the source. With a word, only the faults whose name has it are tried.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

# By the tests that should notice: a name, a file, its text, and what replaces that.
FAULTS = {
    "tests/ml/stats tests/apps/results/test_results.py": [
        ("scoring: against the gold label", "ml/stats/cells.py",
         'self.golds if metric == "accuracy" else self.outputs', "self.golds"),
        ("scoring: the excluded count", "ml/stats/cells.py", "if response.excluded:", "if False:"),
        ("scoring: answers are pooled", "ml/stats/variance.py",
         "(np.bincount(annotator_index, values) / answered).mean()", "values.mean()"),
        ("scoring: items do not vary", "ml/stats/comparisons.py", "np.maximum(item, 0) +", "0 +"),
        ("scoring: a one-sided p", "ml/stats/comparisons.py", "p = 2 * float", "p = float"),
        ("scoring: no correction", "ml/stats/comparisons.py", "(len(values) - rank) *", ""),
        ("scoring: the looks are free", "ml/stats/primary.py",
         "plan.schedule.repeated_p(p) if plan.schedule else p", "p"),
        ("scoring: equivalence ignores a ceiling", "ml/stats/comparisons.py", " + of_scale)", ")"),
        ("scoring: a change's sign", "ml/stats/cells.py",
         "self.hits(metric) - self.hits", "self.hits(metric) + self.hits"),
    ],
    " ".join(f"tests/apps/annotate/test_{name}.py" for name in ("seating", "races", "pages")): [
        ("seats: no lock", "apps/annotate/seating.py", ".select_for_update(no_key=True)", ""),
        ("seats: a taken one is given", "apps/annotate/seating.py",
         'seats.exclude(pk__in=_seated(study).values("seat"))', "seats"),
        ("seats: the fullest cell first", "apps/annotate/seating.py", "= min(with", "= max(with"),
        ("seats: a resent form takes two", "apps/annotate/seating.py",
         "if known := annotator_known(study, visitor, ticket):", "if known := None:"),
        ("seats: a lease never ends", "apps/annotate/models.py",
         "Q(lease_ends_at__gt=timezone.now())", "Q(lease_ends_at__isnull=False)"),
        ("answers: the last one stands", "apps/annotate/queries.py",
         '" AND answers IS NULL AND', '" AND'),
    ],
    " ".join(f"tests/apps/annotate/test_{n}.py" for n in ("blinding", "protocols", "advice")): [
        ("blinding: the output is shown", "ml/study/cards.py",
         "(self.is_learning or self.edit) and not", "not"),
        ("blinding: the gold label is shown", "ml/study/cards.py",
         "if self.is_learning and self.gold", "if self.gold"),
        ("blinding: the condition is named", "apps/annotate/pages.py",
         "heading=page.heading", "heading=seat.shared.questionnaire.condition"),
        ("blinding: a judged item is explained", "ml/study/layout.py",
         "return cards[0].unexplained", "return cards[0].blocks"),
    ],
    "tests/apps/studies/test_language_models.py": [
        ("language models: a cut-off reply is scored", "ml/models/llm/completions.py",
         'finish == "length" or', "False or"),
        ("language models: a reply is paid for twice", "ml/models/llm/backend.py",
         "if reply.tokens_used is not None:", "if False:"),
        ("language models: no cap", "apps/classifiers/ledger.py", "within.update", "today.update"),
    ],
    "tests/ml/models/protolm/test_equations.py": [
        ("Proto-lm: no cross-entropy", "ml/models/protolm/network.py", "lambdas[0] *", "0 *"),
        ("Proto-lm: no cohesion", "ml/models/protolm/network.py", "lambdas[1] *", "0 *"),
        ("Proto-lm: no separation", "ml/models/protolm/network.py", "lambdas[2] *", "0 *"),
        ("Proto-lm: cohesion to the nearest", "ml/models/protolm/network.py",
         "(~own, -torch.inf).topk(k)", "(~own, torch.inf).topk(k, largest=False)"),
    ],
    "tests/ml/models/mrd/test_phases.py": [
        ("MRD: no loss on the complement", "ml/models/mrd/objectives.py",
         "loss = cross_entropy(complement", "loss = 0 * cross_entropy(complement"),
        ("MRD: no loss on the full text", "ml/models/mrd/objectives.py",
         "+ cross_entropy(full, labels)", "+ 0 * cross_entropy(full, labels)"),
        ("MRD: the discrepancy's sign", "ml/models/mrd/objectives.py",
         "- self.discrepancy(full", "+ self.discrepancy(full"),
        ("MRD: no sparsity", "ml/models/mrd/objectives.py", "(sparsity +", "(0 * sparsity +"),
        ("MRD: no contiguity", "ml/models/mrd/objectives.py", "+ contiguity)", "+ 0 * contiguity)"),
        ("MRD: no penalties beside the predictor", "ml/models/mrd/objectives.py",
         "loss + self.penalties", "loss + 0 * self.penalties"),
        ("MRD: no penalties on the generator", "ml/models/mrd/objectives.py",
         "loss = self.penalties", "loss = 0 * self.penalties"),
        ("MMI: no loss on the highlight", "ml/models/mrd/objectives.py",
         "loss = cross_entropy(highlight", "loss = 0 * cross_entropy(highlight"),
    ],
}  # fmt: skip


def noticed_by(copy, tests):
    """The first test to fail, if any does."""
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "--tb=no", "-rf", *tests.split()]
    lines = subprocess.run(command, cwd=copy, capture_output=True, text=True).stdout.splitlines()
    return next((line.split()[1] for line in lines if line.startswith("FAILED")), None)


def main(word=""):
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        ignored = shutil.ignore_patterns(".*", "__pycache__")
        copy = shutil.copytree(ROOT, Path(scratch) / "source", ignore=ignored)
        for tests, faults in FAULTS.items():
            if (faults := [f for f in faults if word in f[0]]) and noticed_by(copy, tests):
                sys.exit(f"{tests} fail with nothing broken.")
            for name, file, old, new in faults:
                if old not in (sound := (copy / file).read_text()):
                    sys.exit(f"{name}: {file} no longer has {old!r}.")
                (copy / file).write_text(sound.replace(old, new))
                test = noticed_by(copy, tests)
                (copy / file).write_text(sound)
                print(f"{name}: {test or 'NOT NOTICED'}", flush=True)
                missed += not test
    sys.exit(bool(missed))


if __name__ == "__main__":
    main(*sys.argv[1:])
