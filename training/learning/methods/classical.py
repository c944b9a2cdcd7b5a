"""Fits the methods that need no gradient descent, and writes each as an ONNX graph."""

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from torch import Tensor, nn

from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput
from occupancy.vision.methods.keypoints import DESCRIPTOR_LENGTH, descriptors_of
from occupancy.vision.methods.vehicle_boxes import centre_scores, units_of
from occupancy.vision.vehicles import VehicleReader
from training.learning.adaptation import Progress
from training.learning.export import to_onnx
from training.learning.methods.heads import best_threshold
from training.learning.methods.registry import Method, Plan
from training.learning.methods.slots import Slots
from training.learning.methods.stepping import Report
from training.learning.vehicles.regression import fitted_coefficients

WORDS, FOLDS = 50, 3
_MAX_DESCRIPTORS = 20_000
_GRID = {"C": [1, 10], "gamma": [0.003, 0.01, 0.03]}
# An SVM's margin lies at 1; this puts it at a probability of 0.88.
_LOGITS_A_MARGIN = 2


class _WordSvm(nn.Module):
    """Counts each descriptor's nearest word, and gives an SVM's decision on the counts."""

    def __init__(self, words: Array, svm: SVC) -> None:
        super().__init__()
        self.words, self.supports, self.weights = (
            torch.tensor(array, dtype=torch.float32)
            for array in (words, svm.support_vectors_, svm.dual_coef_[0])
        )
        self.gamma, self.intercept = float(svm.gamma), float(svm.intercept_[0])

    def forward(self, descriptors: Tensor) -> Tensor:
        nearest = ((self.words**2).sum(dim=1) - 2 * descriptors @ self.words.T).argmin(dim=1)
        counts = (nearest[:, None] == torch.arange(WORDS)).float().sum(dim=0)
        kernel = (-self.gamma * ((self.supports - counts) ** 2).sum(dim=1)).exp()
        return _LOGITS_A_MARGIN * ((kernel * self.weights).sum() + self.intercept)


class _Count(nn.Module):
    def __init__(self, threshold: float) -> None:
        super().__init__()
        self.threshold = threshold

    def forward(self, descriptors: Tensor) -> Tensor:
        count = torch.ones_like(descriptors[:, 0]).sum()
        return (count - self.threshold) * 4 / max(self.threshold, 1)


def learn_keypoints(method: Method, plan: Plan, slots: Slots) -> bytes:
    assert method.crop
    found, states = descriptors_of(slots.crops(method.crop, plan.px), plan.px), slots.states
    rule: nn.Module
    if method.architecture == "count":
        counts = torch.tensor([len(each) for each in found])
        rule = _Count(best_threshold(counts, torch.from_numpy(states)))
    else:
        every = np.random.default_rng(plan.seed).permutation(np.concatenate(found))
        if len(every) < WORDS:
            raise BadInput(f"the labelled slots have under {WORDS} keypoints; label more of them")
        words = KMeans(WORDS, max_iter=30, random_state=plan.seed).fit(every[:_MAX_DESCRIPTORS])
        spoken = (words.predict(each) if len(each) else np.empty(0, int) for each in found)
        bags = np.array([np.bincount(each, minlength=WORDS) for each in spoken])
        search = GridSearchCV(SVC(), _GRID, cv=FOLDS).fit(bags, states)
        rule = _WordSvm(words.cluster_centers_, search.best_estimator_)
    axes = {"descriptors": {0: "count"}, "logit": {}}
    return to_onnx(rule, torch.zeros(2, DESCRIPTOR_LENGTH), axes)


def learn_boxes(method: Method, slots: Slots, report: Report) -> dict[str, bytes]:
    """The shipped vehicle network finds the boxes; only the step to slots' states is learned."""
    reader, frames = VehicleReader(), list(slots.by_frame())
    scores, states, features, answers = [], [], [], []
    for done, shown in enumerate(frames, 1):
        pixels, known = shown.pixels(), np.full(len(shown.outlines), np.nan)
        known[shown.chosen] = slots.every_state[shown.numbers]
        sightings = reader.sight(pixels)
        scores.append(centre_scores(sightings, shown.outlines)[shown.chosen])
        states.append(known[shown.chosen])
        if method.architecture == "units":
            units, seen = units_of(sightings, shown.outlines, pixels)
            hypotheses = known[units] @ (1, 2, 4)
            features.append(seen[~np.isnan(hypotheses)])
            answers += hypotheses[~np.isnan(hypotheses)].astype(int).tolist()
        report(Progress("reading", done, len(frames)))
    centre = LogisticRegression(alpha=0.01).fit(np.concatenate(scores), np.concatenate(states))
    graphs = {"centre": _linear_graph(centre.coef_, centre.intercept_)}
    if method.architecture == "units":
        if not answers:
            raise BadInput("no frame has three adjacent labelled slots in a calibrated view")
        weights = fitted_coefficients(np.concatenate(features), np.array(answers)).T
        graphs["units"] = _linear_graph(weights, np.zeros(len(weights)))
    return graphs


def _linear_graph(weights: Array, biases: Array) -> bytes:
    layer = nn.Linear(weights.shape[1], len(weights))
    layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})
    axes = {"features": {0: "count"}, "logits": {0: "count"}}
    return to_onnx(layer, torch.zeros(2, weights.shape[1]), axes)
