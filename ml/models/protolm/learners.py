"""The training step of each of Proto-lm's two stages. Both minimise equation 6."""

from typing import TYPE_CHECKING

import torch
from torch import nn
from torch.nn import functional

from ..hardware import Precision
from ..training.loop import Learner
from .network import PrototypeHead, weighted_sum
from .states import LiveStates, States

if TYPE_CHECKING:
    from . import ProtoLM

_ATTENTION_RATE = 0.05
_PROBE_WEIGHT = 1.0
# A batch's gradient is shared among the prototypes, so their learning rate grows with their number.
_RATE_FOR_EACH_PROTOTYPE = 0.0125
# The stretch magnifies both a prototype's gradient and its step.
_RATE_UNDER_A_STRETCH = 0.04


class _HeadLearner(Learner):
    rates = "model.learning_rate"

    def __init__(self, head: PrototypeHead, labels: torch.Tensor, settings: "ProtoLM") -> None:
        self.module = self._head = head
        self._labels, self._settings = labels.to(head.centre.device), settings
        rate = settings.learning_rate
        self._adam = torch.optim.Adam([head.w_h], rate, fused=True)
        # Adam would move every prototype at full speed, and collapse each class's prototypes to one
        # point. Plain SGD moves only the outlying ones, which the loss is about.
        prototype_rate = rate * _RATE_FOR_EACH_PROTOTYPE * len(head.prototypes)
        if settings.stretch:
            prototype_rate *= _RATE_UNDER_A_STRETCH
        self.optimisers = [self._adam, torch.optim.SGD([head.prototypes], prototype_rate)]

    def _loss(
        self, logits: torch.Tensor, squared: torch.Tensor, positions: list[int]
    ) -> torch.Tensor:
        k, lambdas = self._settings.k, self._settings.lambdas
        return self._head.loss(logits, squared, self._labels[positions], k, lambdas)

    def _figures(self, logits: torch.Tensor, positions: list[int]) -> dict[str, float]:
        labels = self._labels[positions]
        return {
            "loss": functional.cross_entropy(logits, labels).item(),
            "accuracy": (logits.argmax(1) == labels).float().mean().item(),
        }


class EncodingLearner(_HeadLearner):
    """The first stage, which trains the whole head, and the backbone too when fine-tuning."""

    def __init__(
        self,
        head: PrototypeHead,
        states: States,
        labels: torch.Tensor,
        settings: "ProtoLM",
        precision: Precision,
    ) -> None:
        super().__init__(head, labels, settings)
        self._states, self.precision = states, precision
        attention = [*head.psi.parameters(), head.w_nu]
        rate = settings.learning_rate * _ATTENTION_RATE
        self._adam.add_param_group({"params": attention, "lr": rate})
        if settings.stretch:
            self._adam.add_param_group({"params": [head.stretch]})
        parts: dict[str, nn.Module] = {}
        if head.reads_middle:
            self._probe = nn.Linear(head.width, head.w_h.shape[1]).to(head.centre.device)
            self._adam.add_param_group({"params": list(self._probe.parameters())})
            parts["probe"] = self._probe
        if isinstance(states, LiveStates):
            parts["backbone"] = states.backbone
            self.rates = "model.backbone_learning_rate or model.learning_rate"
            backbone = list(states.backbone.parameters())
            self._adam.add_param_group({"params": backbone, "lr": settings.backbone_learning_rate})
        if parts:
            self.module = nn.ModuleDict({"head": head} | parts)

    def step(self, positions: list[int]) -> None:
        head, (states, mask) = self._head, self._states[positions]
        alpha = head.attention(states, mask)
        encodings = head.encodings(states, alpha)
        logits = head.logits(head.squared_distances(encodings))
        # Cohesion is lowest when every text has the same encoding, and attention or a backbone
        # would soon collapse to that. So cohesion and separation update only the prototypes.
        squared = head.squared_distances(encodings.detach(), detached=True)
        loss = self._loss(logits, squared, positions)
        if head.reads_middle:
            loss = loss + _PROBE_WEIGHT * self._probe_loss(states, alpha, positions)
        self.descend(loss, *self.optimisers)

    def validate(self, positions: list[int]) -> dict[str, float]:
        states, mask = self._states[positions]
        output = self._head(states, mask)
        figures = self._figures(output.logits, positions)
        if self._head.reads_middle:
            figures["loss"] += self._probe_loss(states, output.attention, positions).item()
        return figures

    def _probe_loss(
        self, states: torch.Tensor, alpha: torch.Tensor, positions: list[int]
    ) -> torch.Tensor:
        """Return the cross-entropy of a linear probe on the attended states of the middle layer.

        Every last state carries the whole text's class, so the main loss gives attention little
        reason to choose. In a middle layer, the class is still mostly at the words that tell it.
        """
        pooled = weighted_sum(self._head.attended_states(states), alpha)
        logits = self._probe(functional.normalize(pooled, dim=-1))
        return functional.cross_entropy(logits, self._labels[positions])


class PrototypeLearner(_HeadLearner):
    """The second stage, which trains only the prototypes and last layer, on fixed encodings."""

    def __init__(
        self,
        head: PrototypeHead,
        encodings: torch.Tensor,
        labels: torch.Tensor,
        settings: "ProtoLM",
    ) -> None:
        super().__init__(head, labels, settings)
        self._encodings = encodings.to(head.centre.device)
        self.precision = Precision(head.centre.device, mixed=False)

    def step(self, positions: list[int]) -> None:
        squared = self._head.squared_distances(self._encodings[positions])
        self.descend(self._loss(self._head.logits(squared), squared, positions), *self.optimisers)

    def validate(self, positions: list[int]) -> dict[str, float]:
        squared = self._head.squared_distances(self._encodings[positions])
        return self._figures(self._head.logits(squared), positions)
