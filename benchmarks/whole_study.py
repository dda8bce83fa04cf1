"""Time studies' builds on two workers, fill their seats with scripts, and compile their tables.

    .ci/with-services .venv/bin/python -m benchmarks.whole_study OUT STUDY.toml… [--program PATH]

The answers are simulated, and marked so. Their database is dropped at the end.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from statistics import fmean

import tomli_w

from ml.study.loading import load_study
from tests.support.installation import ROOT, Installation, query, scratch_database
from tests.support.scripted import check_exports, fill


def marked_copy(path: Path, folder: Path) -> Path:
    document = tomllib.loads(path.read_text()) | {"simulated": True}
    for table in document.keys() & {"train", "items"}:
        document[table]["file"] = str(path.resolve().parent / document[table]["file"])
    (folder / path.name).write_text(tomli_w.dumps(document))
    return folder / path.name


def run_study(site: Installation, origin: str, path: Path) -> str:
    study, started = load_study(path), time.monotonic()
    build = site.run("study", "build", path, "--open", "--json", timeout=None)
    if build.returncode:
        sys.exit(build.stderr)
    print(*(line for line in build.stderr.splitlines() if line[:1] != " "), sep="\n")
    print(f"Built in {(time.monotonic() - started) / 60:.1f} min: {build.stdout.strip()}")

    built, names = json.loads(build.stdout), list(study.labels.names)
    gold = {item.texts: names[item.label] for item in study.items}
    sittings = fill(origin + built["join_path"], built["seats"], gold, names)
    print(f"{len(sittings)} scripts gave {sum(len(each.answers) for each in sittings)} answers")
    site.json("study", "export", slug := built["slug"], "--out", slug)
    scores = check_exports(site.folder / slug, sittings, gold)
    print(f"All {len(scores)} rows of scores.csv equal what the scripts imply")
    print((site.folder / slug / "faithfulness.csv").read_text(), flush=True)
    return slug


def describe_explanations(url: str) -> None:
    sql = "SELECT classifier_id, content -> 'settings' FROM classifiers_explanation"
    reached = query(url, sql)
    for model in sorted({model for model, _ in reached}):
        for key in ("model_runs", "steps", "completeness_error"):
            if values := [each[key] for its, each in reached if its == model and key in each]:
                print(f"Model {model}, {key}: mean {fmean(values):.4g}, most {max(values):.4g}")


def compile_tables(site: Installation, slugs: list[str]) -> None:
    site.json("study", "combine", *slugs, "--out", ".")
    parts = ["combined", *(f"{slug}/{name}" for slug in slugs for name in ("methods", "results"))]
    (site.folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        + "".join(rf"\input{{{part}}}\clearpage" for part in parts)
        + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    subprocess.run(command, cwd=site.folder, check=True, stdout=subprocess.DEVNULL)
    print(f"Compiled {site.folder / 'paper.pdf'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--program", help="an installed secondguess, in place of this checkout")
    options = parser.parse_args()
    (out := options.out.resolve()).mkdir(parents=True)
    program = [options.program] if options.program else [sys.executable, ROOT / "manage.py"]
    with scratch_database(os.environ["TEST_DATABASE_URL"]) as url:
        site = Installation(out, program, DATABASE_URL=url, REDIS_URL=os.environ["TEST_REDIS_URL"])
        with site.serving() as origin, site.running("worker", "--device", "cpu,cpu"):
            slugs = [run_study(site, origin, marked_copy(path, out)) for path in options.studies]
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
        print(f"The largest process took {peak:.2f} GiB")
        describe_explanations(url)
        compile_tables(site, slugs)


if __name__ == "__main__":
    main()
