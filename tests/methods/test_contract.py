"""Every entry of the registry learns, saves, loads and predicts."""

import re
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from torchvision.models import vgg

from occupancy.vision.frames import inspect_frame
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader
from tests.support import lot
from training.learning import adaptation
from training.learning.methods import architectures, crop_training, detectors
from training.learning.methods.registry import DEFAULT, METHODS
from training.learning.methods.trainer import train_by_plan, train_model

LEAST_PX = {"malexnet": 131, "alexnet": 63, "carnet": 52, "maps-handcrafted": 48}
# Each kind of block once, by the start of a backbone's name.
SHALLOW = {"resnet50": {"layers": (1, 1, 1, 1)}, "vit": {"depth": 2}, "deit": {"depth": 2}}


def tiny_plan(method):
    """A few steps on one small batch, which any sound network starts to memorise."""
    plan = replace(method.short, pretrained=False, augmented=False, decay="none")
    if method.kind == "detector":
        return replace(plan, px=64, steps=2, batch=2, labels=13, rate=2e-5)
    if method.kind != "crop-network":
        return plan
    px, batch = LEAST_PX.get(method.name, 32), 4 * len(method.levels)
    steps = 3 * plan.accumulation
    return replace(plan, px=px, steps=steps, labels=4, batch=batch, rate=plan.rate / 4)


@pytest.fixture(autouse=True)
def narrowed(monkeypatch):
    """Wide and repeated layers would take most of the time, and noise would hide a loss's fall."""
    create_model = timm.create_model

    def shallow(name, **options):
        return create_model(name, **SHALLOW.get(re.split("[._]", name)[0], {}), **options)

    monkeypatch.setattr(timm, "create_model", shallow)
    monkeypatch.setattr(architectures, "WIDE", 64)
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    for depth in "DE":
        widths = [each if each == "M" else each // 8 for each in vgg.cfgs[depth]]
        monkeypatch.setitem(vgg.cfgs, depth, widths)
    monkeypatch.setattr(detectors, "_window", lambda view, boxes, *_: (view, boxes))


@pytest.mark.parametrize("name", METHODS)
def test_a_method_learns_saves_loads_and_predicts(name, slots, tmp_path, monkeypatch):
    method, progress, learners = replace(METHODS[name], dropout=0), [], []
    graph = crop_training.Learner.graph
    monkeypatch.setattr(crop_training.Learner, "graph", lambda x: learners.append(x) or graph(x))
    if name == DEFAULT:
        for schedule in ("FIRST_NETWORK", "LATER_NETWORKS"):
            monkeypatch.setattr(
                adaptation, schedule, replace(getattr(adaptation, schedule), steps=2, batch=8)
            )
        monkeypatch.setattr(adaptation, "_RENDERED_SCENES", 1)
        model = train_model(method, slots.frames, progress.append, seed=0, full=False)
    else:
        model = train_by_plan(method, tiny_plan(method), slots, progress.append)

    model.save(tmp_path / "model.pwm")
    reader = SlotReader(ModelFile.load(tmp_path / "model.pwm"))
    (tmp_path / "model.pwm").unlink()
    read = reader.read(inspect_frame(lot.frame()), lot.OUTLINES).probabilities
    assert read.shape == (len(lot.NAMES),)
    assert ((read >= 0) & (read <= 1)).all()

    first_frame = slots[: len(lot.NAMES)]
    if learners:
        assert read == pytest.approx(learners[0].probabilities(first_frame), abs=0.005)
    if method.kind not in ("crop-network", "detector"):
        assert np.mean((read >= 0.5) == first_frame.states) >= 0.75
    elif losses := [step.loss for step in progress if step.stage == "new"]:
        assert min(losses[1:]) < losses[0]
    else:
        assert method.heuristic == "centre", "only this shares another entry's training"
