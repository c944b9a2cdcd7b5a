import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.model_file import ModelFile
from tests.support import lot
from training.learning import base, descent
from training.learning.augmentation import augmented_patch
from training.learning.descent import Schedule
from training.learning.fitting import fit
from training.learning.networks import SlotNetwork, load_network
from training.learning.samples import cut_sample, plain_patches
from training.learning.teaching import logits_of
from training.learning.vib import divergence_from_prior


def samples_from(*seeds):
    return [
        cut_sample(image, outline, float(name in occupied))
        for seed in seeds
        for occupied in (lot.SOME, tuple(set(lot.NAMES) - set(lot.SOME)))
        for image in [lot.image(occupied, seed)]
        for name, outline in zip(lot.NAMES, lot.OUTLINES.polygons, strict=True)
    ]


@pytest.fixture(scope="module")
def samples():
    return samples_from(0, 1, 2)


def fitted(samples, schedule, on_step=lambda step: None, checkpoint=None):
    torch.manual_seed(0)
    network = SlotNetwork(base.QUICK)
    fit(network, samples, np.ones(len(samples)), schedule, on_step, checkpoint)
    return network


def test_the_bottlenecks_penalty_is_the_divergence_from_a_unit_normal():
    mean, deviation = torch.randn(5, 32), torch.rand(5, 32) + 0.1
    expected = kl_divergence(Normal(mean, deviation), Normal(0, 1)).mean()
    assert divergence_from_prior(mean, deviation).item() == pytest.approx(expected.item(), rel=1e-5)


def test_a_new_network_learns_to_read_cars_it_has_not_seen(samples):
    network, unseen = fitted(samples, Schedule(80, 32, 4e-3, augmentation=0.3)), samples_from(3)
    right = (logits_of(network, plain_patches(unseen, 48)) > 0) == [s.target for s in unseen]
    assert right.mean() > 0.9


def test_a_resumed_run_equals_an_unbroken_one(samples, tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "_CHECKPOINTS", 3)
    schedule, resumed_steps = Schedule(10, 8, 1e-3), []

    def stop(step):
        if step.done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitted(samples, schedule, stop, tmp_path / "state")
    resumed = fitted(samples, schedule, resumed_steps.append, tmp_path / "state")
    assert resumed_steps[0].done == 5
    torch.testing.assert_close(resumed.state_dict(), fitted(samples, schedule).state_dict())


def test_augmentation_keeps_the_mask_on_the_slot():
    frame = np.zeros((600, 800, 3), np.uint8)
    frame[240:360, 360:440] = 255
    sample = cut_sample(frame, np.array([[0.45, 0.4], [0.55, 0.4], [0.55, 0.6], [0.45, 0.6]]), 1)
    rng = np.random.default_rng(0)
    patches = [augmented_patch(sample, 48, rng) for _ in range(200)]
    on_slot = [p[p[..., 3] > 0, :3].mean() > p[p[..., 3] == 0, :3].mean() + 5 for p in patches]
    assert np.mean(on_slot) > 0.95


def test_a_model_files_graphs_and_tensors_are_the_same_networks(model, samples):
    classifier = CpuClassifier(model)
    for spec in model.manifest.networks:
        patches = plain_patches(samples[:20], spec.patch_px)
        assert classifier.logits(spec, patches) == pytest.approx(
            logits_of(load_network(model, spec), patches), abs=1e-3
        )


def test_the_base_command_gives_the_same_model_for_the_same_seed(tmp_path):
    labels = "\n".join(
        f"{int(name in lot.SOME)} " + " ".join(map(str, outline.ravel()))
        for name, outline in zip(lot.NAMES, lot.OUTLINES.polygons, strict=True)
    )
    data = lot.write_files(
        tmp_path / "data", {"a.jpg": lot.frame(), "a.txt": labels, "classes.txt": "free\noccupied"}
    )
    steps = "--batch 2 --teacher-steps 2 --careful-steps 2 --quick-steps 3"
    sizes = f"{steps} --scenes 1 --views 20 --from-scratch"
    for name in ("first", "second"):
        outputs = f"--out {tmp_path / name}.pwm --work-dir {tmp_path / name}"
        base.main(f"--train {data} --calibrate {data} {outputs} {sizes}".split())
    first, second = (ModelFile.load(tmp_path / f"{name}.pwm") for name in ("first", "second"))
    assert first.tensors == second.tensors
    assert CpuClassifier(first).read(lot.image(), lot.OUTLINES).shape == (len(lot.NAMES),)
