"""Labels a lot's unlabelled slots from the model's own readings and from consistency over time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.gating import difference, signatures_of, slot_thumbnails
from occupancy.vision.odds import sigmoid
from occupancy.vision.outlines import Outlines
from occupancy.vision.usability import analysis_grey, frame_fault
from training.formats.dataset import LabelledFrame
from training.learning.samples import Sample, cut_sample, plain_patches

CONFIDENT = 0.9
# A look this close to the last one kept teaches nothing new.
_SAME_LOOK = 0.22
# Differences between frames at which a change of state is all but impossible, and as likely as not.
_STILL, _CHANGED = 0.35, 0.8
_MAX_LOGIT = 4.0


@dataclass
class _Track:
    """One slot over time: a sample of each new look, and the largest step that led to it."""

    kept_look: Array
    last_look: Array
    samples: list[Sample] = field(default_factory=list)
    steps: list[float] = field(default_factory=list)
    labelled: list[bool] = field(default_factory=list)
    largest_step: float = np.inf


class SelfLabeller:
    """Give it frames in time order, then ask for `samples`."""

    def __init__(self, max_samples: int, rng: np.random.Generator) -> None:
        self._tracks: dict[tuple[str, bytes], _Track] = {}
        self._dropped: set[tuple[str, bytes]] = set()
        self._room, self._rng = max_samples, rng

    def add(self, frame: LabelledFrame, image: Image) -> None:
        labels = [label for label in frame.labels if label.outline is not None]
        if frame.is_crop or not labels:
            return
        outlines = Outlines([np.asarray(label.outline) for label in labels])
        grey = analysis_grey(image, float(np.median(outlines.longer_sides_px(*image.shape[1::-1]))))
        if frame_fault(grey):
            return
        looks = signatures_of(slot_thumbnails(grey, outlines))
        for label, outline, look in zip(labels, outlines.polygons, looks, strict=True):
            if (key := (frame.camera, outline.tobytes())) in self._dropped:
                continue
            track = self._tracks.setdefault(key, _Track(look, look))
            track.largest_step = max(track.largest_step, float(difference(look, track.last_look)))
            track.last_look = look
            labelled = label.occupied is not None
            if labelled or not track.samples or difference(look, track.kept_look) > _SAME_LOOK:
                track.samples.append(cut_sample(image, outline, float(bool(label.occupied))))
                track.steps.append(track.largest_step)
                track.labelled.append(labelled)
                track.kept_look, track.largest_step = look, 0.0
                self._room -= 1
        # Whole slots make way, so that those left still span every hour of the frames.
        while self._room < 0:
            key = list(self._tracks)[self._rng.integers(len(self._tracks))]
            self._dropped.add(key)
            self._room += len(self._tracks.pop(key).samples)

    def samples(self, classifier: CpuClassifier) -> list[Sample]:
        """The unlabelled samples whose state is all but certain."""
        confident = []
        for track in self._tracks.values():
            if all(track.labelled):
                continue
            logits = _all_networks_logits(classifier, track.samples).clip(-_MAX_LOGIT, _MAX_LOGIT)
            told = np.array([2 * _MAX_LOGIT * (2 * sample.target - 1) for sample in track.samples])
            beliefs = smoothed(np.where(track.labelled, told, logits), track.steps)
            confident += [
                replace(sample, target=float(belief > 0.5))
                for sample, belief, labelled in zip(
                    track.samples, beliefs, track.labelled, strict=True
                )
                if not labelled and max(belief, 1 - belief) >= CONFIDENT
            ]
        return confident


def smoothed(logits: Array, steps: Sequence[float]) -> Array:
    """Each look's probability of "occupied", given them all: forward-backward over two states.

    `steps[i]` is how abruptly look i arose; a slot whose look only drifted kept its state.
    """
    switches = 0.5 * 10 ** np.interp(steps, (_STILL, _CHANGED), (-3, 0))

    def carried(order: Iterable[int], offset: int) -> Array:
        priors, belief = np.zeros(len(logits)), 0.5
        for i in order:
            switch = switches[min(i + offset, len(switches) - 1)]
            prior = belief * (1 - switch) + (1 - belief) * switch
            priors[i] = np.log(prior / (1 - prior))
            belief = float(sigmoid(priors[i] + logits[i]))
        return priors

    indices = range(len(logits))
    return sigmoid(logits + carried(indices, 0) + carried(reversed(indices), 1))


def _all_networks_logits(classifier: CpuClassifier, samples: Sequence[Sample]) -> Array:
    networks = classifier.manifest.networks
    logits = [
        classifier.logits(n, plain_patches(samples, n.patch_px)) / n.temperature for n in networks
    ]
    return np.average(logits, axis=0, weights=[network.weight for network in networks])
