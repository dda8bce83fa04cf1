"""Choosing the scores for each row's model output. An order of classes is never guessed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...data.labels import label_key
from ...data.table import plain_text
from ...errors import InputError, quoted
from ..frames import plain
from ..items import FrameItems
from .attribution import Attribution

_OUTPUT = "output"
_PLACEHOLDER = re.compile(r"(?:LABEL_|Output )?(\d+)")
_BOOLEANS = {"false": "0", "true": "1"}
_GIVE_CLASSES = (
    "Pass classes=, with the labels in the model's order, such as classes=model.classes_."
)
_GIVE_TARGET = (
    "Pass target='output' if each row's scores are for its model output, or else the label that "
    "they are for. If they have an axis for the classes, list all of the model's in classes=."
)

_ClassOrder = list[int | None]
"""The study's class at each position of the model's, or None where the study lacks that class."""


class ClassChooser:
    def __init__(
        self, items: FrameItems, outputs: Mapping[int, int], classes: Any, target: Any
    ) -> None:
        self._items, self._labels, self._outputs = items, items.labels, outputs
        self._classes, self._target = plain(classes), plain(target)
        if not (classes is None or isinstance(self._classes, list)):
            raise InputError(f"classes: should be a list of labels, not {classes!r:.60}.")
        self.class_count = len(self._labels if classes is None else self._classes)
        self.has_target = target is not None
        self.has_arguments = self.has_target or classes is not None

    def lines(self, rows: Mapping[int, Attribution], notes: list[str]) -> dict[int, dict[str, Any]]:
        """Return each row's line, with scores that are positive where they support its output."""
        if rows and not self._outputs:
            raise InputError(
                "Explanations are shown for the model's output. Name its column in "
                "Study(…, output=…)."
            )
        self._check_predictions(rows, notes)
        deduced, lines = self._deduced_class(rows), dict[int, dict[str, Any]]()
        for row, each in rows.items():
            try:
                scores = self._scores(row, each, deduced)
                if not np.isfinite(scores).all():
                    raise InputError("a score is NaN or infinite.")
            except InputError as error:
                raise InputError(f"explanations, {self._items.place(row)}: {error}") from None
            # An output that the researcher stated stays, so that it is checked against the items.
            is_stated = each.other_keys.keys() & {"output", "prediction", "model_output"}
            output = {} if is_stated else {"output": self._labels.values[self._outputs[row]]}
            lines[row] = {
                **each.other_keys,
                **output,
                "words": each.tokens,
                "scores": (scores + 0.0).tolist(),
            }
        return lines

    def _scores(self, row: int, each: Attribution, deduced: int | None) -> np.ndarray:
        output, explained = self._outputs[row], list[int | None]()
        if each.columns is None:
            explained, count = [self._single_class(row, each, deduced)], self.class_count
        else:
            order, count = self._order(each), each.class_count
            explained = [order[column] for column in each.columns]
        if output in explained:
            return each.scores[:, explained.index(output)]
        # With two classes, whatever counts for one counts against the other.
        if count == len(self._labels) == 2 and explained == [1 - output]:
            return -each.scores[:, 0]
        raise InputError(
            f"it has no scores for the model's output, {self._labels.values[output]!r}. Explain "
            "that class. In LIME, top_labels=1 does so."
        )

    def _single_class(self, row: int, each: Attribution, deduced: int | None) -> int | None:
        target = self._target[row - 1] if isinstance(self._target, list) else self._target
        stated = self._stated_class(each.explained_class)
        if target is not None:
            found = self._outputs[row] if target == _OUTPUT else self._find(target)
            if found is None:
                raise InputError(f"target: {target!r} is not a label. {self._known_labels}")
            known = deduced if stated is None else stated
            if known not in (None, found):
                raise InputError(
                    f"target says that its scores are for {self._labels.values[found]!r}, but "
                    f"the explanation shows them to be for {self._labels.values[known or 0]!r}."
                )
            return found
        if (found := deduced if stated is None else stated) is None:
            raise InputError(f"it does not say which class its scores are for. {_GIVE_TARGET}")
        return found

    def _stated_class(self, stated: Any) -> int | None:
        """Return the class that a library names, by its name or its position in the model."""
        if type(stated) not in (int, str):
            return None
        if isinstance(stated, str) and not re.fullmatch(r"LABEL_\d+", stated):
            return self._find(stated)
        order = self._given_order() if self._classes else self._numbered_order(len(self._labels))
        return dict(enumerate(order or ())).get(int(str(stated).removeprefix("LABEL_")))

    def _deduced_class(self, rows: Mapping[int, Attribution]) -> int | None:
        """Return the class that one column of SHAP values is for, if their sums prove it.

        The values add up to the model's log-odds or probability for that class, so the sum is
        above the threshold in exactly the rows that have it as their output.
        """
        sums = {
            row: float(each.predictions[0])
            for row, each in rows.items()
            if each.columns is None and each.predictions is not None
        }
        if not sums or len(self._labels) != 2 or self.class_count != 2:
            return None
        are_probabilities = all(-1e-6 <= value <= 1 + 1e-6 for value in sums.values())
        possible = {
            label
            for threshold in [0, *[0.5] * are_probabilities]
            for label in (0, 1)
            if all((sums[row] > threshold) == (self._outputs[row] == label) for row in sums)
        }
        return possible.pop() if len(possible) == 1 else None

    def _check_predictions(self, rows: Mapping[int, Attribution], notes: list[str]) -> None:
        """Compare the outputs with the predictions that the library recorded.

        A few may differ because of a tuned threshold. Most differ if the classes are out of order.
        """
        predicted = {
            row: self._order(each)[int(np.argmax(each.predictions))]
            for row, each in rows.items()
            if each.columns is not None and each.predictions is not None
        }
        if differing := [row for row in predicted if predicted[row] != self._outputs[row]]:
            problem = (
                f"in {len(differing):,} of {len(predicted):,} rows, such as "
                f"{self._items.place(differing[0])}, the explained model's likeliest class is not "
                "the output in the items."
            )
            if 2 * len(differing) >= len(predicted):
                raise InputError(
                    f"explanations: {problem} Check the order of the rows and of the classes, and "
                    "that both are from the same model."
                )
            notes.append(problem)

    def _order(self, each: Attribution) -> _ClassOrder:
        names, count = plain(each.class_names), each.class_count
        numbers = [_PLACEHOLDER.fullmatch(plain_text(name)) for name in names or ()]
        is_unnamed = [found and int(found[1]) for found in numbers] in ([], [*range(count)])
        named = None if is_unnamed and not each.has_label_keys else self._named_order(names)
        if each.has_label_keys:
            if named is None or None in named:
                raise InputError(f"its keys {quoted(names)} are not labels. {self._known_labels}")
            return named
        if self._classes:
            if len(order := self._given_order()) != count:
                raise InputError(f"classes: lists {len(order)}, but the model has {count}.")
            if named and named != order:
                raise InputError(f"classes: the explanation has them in the order {quoted(names)}.")
            return order
        if found := self._numbered_order(count) if is_unnamed else named:
            return found
        has = f"{count} unnamed classes" if is_unnamed else f"the classes {quoted(names)}"
        raise InputError(
            f"The explanations have {has}, and the study's labels are "
            f"{quoted(self._labels.values)}, so they cannot be matched. {_GIVE_CLASSES}"
        )

    def _given_order(self) -> _ClassOrder:
        if (order := self._named_order(self._classes)) is None:
            raise InputError(f"classes: should list each label once. {self._known_labels}")
        return order

    def _named_order(self, names: Sequence[Any]) -> _ClassOrder | None:
        """Match names to labels, unless one is matched twice or an output not at all."""
        order = [self._find(name) for name in names]
        found = [each for each in order if each is not None]
        is_whole = None not in order or set(self._outputs.values()) <= set(found)
        return order if is_whole and len(set(found)) == len(found) else None

    def _numbered_order(self, count: int) -> _ClassOrder | None:
        """Return the order of unnamed classes, which is known if the labels are their positions."""
        keys = [_BOOLEANS.get(key, key) for key in map(label_key, self._labels.values)]
        positions = list(map(str, range(count)))
        return [keys.index(each) for each in positions] if {*keys} == {*positions} else None

    def _find(self, name: Any) -> int | None:
        text = plain_text(name)
        twins = _BOOLEANS | {number: word for word, number in _BOOLEANS.items()}
        found = self._labels.find(text)
        return self._labels.find(twins.get(label_key(text), text)) if found is None else found

    @property
    def _known_labels(self) -> str:
        return f"The labels are {quoted(self._labels.values)}."
