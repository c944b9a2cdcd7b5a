"""The loop that trains every network of the papers, on the best device."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput
from training.learning.adaptation import Progress
from training.learning.descent import Descent, Schedule
from training.learning.methods.registry import Plan

Report = Callable[[Progress], None]
Loss = Callable[[Array, float], tuple[Tensor, float | None]]
"""From a batch's indices and the share of the run that is done: its loss, and any accuracy."""

# The average looks back over about this share of the run.
_AVERAGED_SHARE = 0.1


def draws(count: int, batch: int, rng: np.random.Generator, together: int = 1) -> Iterator[Array]:
    """Endless batches of shuffled indices, in which runs of `together` are kept side by side."""
    waiting = np.empty(0, int)
    while True:
        while len(waiting) < batch:
            epoch = rng.permutation(np.arange(count).reshape(-1, together))
            waiting = np.concatenate([waiting, epoch.ravel()])
        yield waiting[:batch]
        waiting = waiting[batch:]


def descend(
    network: nn.Module,
    plan: Plan,
    count: int,
    loss_of: Loss,
    report: Report,
    stage: str = "new",
    together: int = 1,
    validate: Callable[[], float] | None = None,
) -> int:
    """Trains in place on `count` samples, and says for how many batches.

    With `validate`, it ends on the weights of the epoch that this scored highest.
    """
    epoch = math.ceil(count / plan.batch)
    steps = math.ceil((plan.steps or plan.epochs * epoch) / plan.accumulation)
    schedule = Schedule(
        steps, plan.batch, plan.rate, weight_decay=0, optimiser=plan.optimiser, decay=plan.decay
    )
    descent = Descent(network, schedule, None)
    blend = get_ema_multi_avg_fn(max(1 - 1 / (_AVERAGED_SHARE * steps), 0.5))  # type: ignore[no-untyped-call]
    average = AveragedModel(network, None, None, blend, use_buffers=True) if plan.averaged else None
    batches = draws(count, plan.batch, np.random.default_rng(plan.seed), together)
    best_score, best = -math.inf, None
    for step in descent.remaining:
        parts = [loss_of(next(batches), step / steps) for _ in range(plan.accumulation)]
        loss = torch.stack([part for part, _ in parts]).mean()
        if not loss.isfinite():
            raise BadInput("the training diverged; try again, or choose another method")
        descent.step(loss)
        if average:
            average.update_parameters(network)
        report(Progress(stage, step + 1, steps, loss.item(), parts[-1][1]))
        if validate and not average and (step + 1) % math.ceil(epoch / plan.accumulation) == 0:
            network.eval()
            if (score := validate()) > best_score:
                best_score, best = score, deepcopy(network.state_dict())
            network.train()
    if weights := average.module.state_dict() if average else best:
        network.load_state_dict(weights)
    descent.finish()
    return steps * plan.accumulation
