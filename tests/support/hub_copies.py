"""Local copies of Hub data sets, with the Hub's splits, columns and label numbers.

Their rows are the reference data's. So the training splits of GLUE, and all of IMDb and MNLI, are
smaller than the Hub's.
"""

import csv
import json

import datasets
import yaml

SST5 = ["very negative", "negative", "neutral", "positive", "very positive"]
SENTIMENTS = ["negative", "positive"]
# The Hub gives the label -1 to every row of a split whose labels are hidden.
UNLABELLED_TEXTS = [("A text.", None)]
UNLABELLED_PAIRS = [("A text.", "Another.", None)]


def write_library(data, library):
    """Copy each data set that the examples name, from the reference data in the folder `data`."""
    sentences = _tsv(data / "sst2/sentences_train.tsv")
    validation = _tsv(data / "sst2/glue_dev.tsv")[1:]
    _write_setfit(library / "SetFit/sst2", SENTIMENTS, train=sentences, dev=validation)

    def sst5(name):
        return [(text, int(label[-1]) - 1) for label, text in _tsv(data / f"sst5/{name}.txt")]

    _write_setfit(library / "SetFit/sst5", SST5, train=sst5("train"), dev=sst5("dev"))

    def sst2(rows):
        return [(text, SENTIMENTS[int(label)]) for text, label in rows]

    phrases = _tsv(data / "sst2/glue_train.tsv")[1:1001]
    splits = {"train": sst2(phrases), "validation": sst2(validation), "test": UNLABELLED_TEXTS}
    _write_subset(library / "stanfordnlp/sst2", "default", ["sentence"], SENTIMENTS, splits)

    def imdb(name):
        rows = _tsv(data / f"imdb/{name}.tsv", quoting=csv.QUOTE_MINIMAL)[1:]
        return [(text, label[:3].lower()) for label, text in rows]

    splits = {"train": imdb("train"), "test": imdb("dev"), "unsupervised": UNLABELLED_TEXTS}
    _write_subset(library / "stanfordnlp/imdb", "plain_text", ["text"], ["neg", "pos"], splits)

    def pairs(name):
        rows = json.loads((data / name).read_text()).values()
        return [(row["text_a"], row["text_b"], row["label"]) for row in rows]

    glue, validation = library / "nyu-mll/glue", _tsv(data / "qnli/glue_dev.tsv")[1:]
    splits = {
        "train": pairs("qnli/train.json"),
        "validation": [row[1:] for row in validation],
        "test": UNLABELLED_PAIRS,
    }
    _write_subset(glue, "qnli", ["question", "sentence"], ["entailment", "not_entailment"], splits)
    splits = {
        "train": pairs("mnli/train.json"),
        "validation_matched": pairs("mnli/dev.json"),
        "test_matched": UNLABELLED_PAIRS,
    }
    classes = ["entailment", "neutral", "contradiction"]
    _write_subset(glue, "mnli", ["premise", "hypothesis"], classes, splits)


def _tsv(path, quoting=csv.QUOTE_NONE):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=quoting))


def _write_setfit(folder, classes, **files):
    """Write JSON Lines as SetFit does. No card lists them, so `dev` is the split `validation`."""
    folder.mkdir(parents=True)
    for name, rows in files.items():
        records = ({"text": t, "label": int(n), "label_text": classes[int(n)]} for t, n in rows)
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))


def _write_subset(folder, subset, columns, classes, splits):
    """Write Parquet files with a ClassLabel column, and list them in the data set's card."""
    features = dict.fromkeys(columns, datasets.Value("string"))
    features = datasets.Features(features | {"label": datasets.ClassLabel(names=classes)})
    (folder / subset).mkdir(parents=True)
    for split, rows in splits.items():
        *texts, labels = map(list, zip(*rows, strict=True))
        numbers = [-1 if label is None else classes.index(label) for label in labels]
        table = dict(zip(columns, texts, strict=True)) | {"label": numbers}
        path = folder / subset / f"{split}.parquet"
        datasets.Dataset.from_dict(table, features).to_parquet(path)
    card = folder / "README.md"
    configs = yaml.safe_load(card.read_text().strip("-\n"))["configs"] if card.exists() else []
    files = [{"split": split, "path": f"{subset}/{split}.parquet"} for split in splits]
    configs.append({"config_name": subset, "data_files": files})
    card.write_text(f"---\n{yaml.safe_dump({'configs': configs})}---\n")
