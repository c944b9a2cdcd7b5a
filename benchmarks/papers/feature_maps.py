"""Four small networks on ten sets of regions, and a handcrafted rule on one of their channels."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import torch

from benchmarks.papers.ledger import Cells
from benchmarks.papers.study import Study, day_of, tested
from occupancy.vision.methods.crops import TOP_LEVEL
from training.learning.methods.heads import RegionHead
from training.learning.methods.registry import METHODS, Method

_NETWORKS = [METHODS[f"maps-{name}"] for name in ("baseline", "a", "b", "c")]
# The paper's training set has this many slots at each level.
_LABELS = 370
_SHORT_STEPS, _SHORT_TEST = 100, 200
_RULES = "The rule on one channel, UFPR05's other days"


def run(study: Study) -> None:
    train = study.slots("pklot/UFPR05", lambda frame: day_of(frame) >= "2013-04").at_most(_LABELS)
    test = study.slots("pklot/UFPR05", lambda frame: day_of(frame) < "2013-04")

    def by_levels(levels: tuple[int, ...]) -> Cells:
        cells, some = {}, test if study.full else test.at_most(_SHORT_TEST)
        for method in _NETWORKS:
            steps = None if study.full else _SHORT_STEPS
            learner, ran = study.learned(replace(method, levels=levels), train, steps=steps)
            cells[method.title] = tested(learner, some, levels)
        return cells | {"Run": ran}

    def by_rule(method: Method) -> Cells:
        learner, ran = study.learned(method, train)
        own = tested(learner, test, method.levels)
        maps = torch.cat(list(learner.maps_of(train, method.levels))).cpu()
        targets = torch.from_numpy(np.tile(train.states, len(method.levels)))
        learner.network.head = rule = RegionHead(maps, targets)
        grey = rule.rendered(maps)[:, rule.channel]
        gaps = (grey[targets == 1].mean(dim=0) - grey[targets == 0].mean(dim=0)).flatten().numpy()
        first = next(iter(study.ledger.table(_RULES).values()), {"_gaps": gaps})["_gaps"]
        return {
            "Network's error": own,
            "Rule's error": tested(learner, test, method.levels),
            "Cells in the region": f"{rule.region.count_nonzero()} of {len(gaps)}",
            "Correlation with the baseline's region": float(np.corrcoef(gaps, first)[0, 1]),
            "Run": ran,
            "_gaps": gaps.astype(float).round(3).tolist(),
        }

    for method in _NETWORKS:
        study.ledger.measure(_RULES, method.title, partial(by_rule, method))
    for low, high in combinations(range(TOP_LEVEL + 1), 2):
        cells = partial(by_levels, tuple(range(low, high + 1)))
        study.ledger.measure(
            "Error by regions, UFPR05's other days", f"Levels {low} to {high}", cells
        )
