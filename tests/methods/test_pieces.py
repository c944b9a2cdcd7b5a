import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import encode_jpeg, inspect_frame
from occupancy.vision.methods import classifier_for
from occupancy.vision.methods.crops import cut_crops, raised, three_spaces
from occupancy.vision.methods.detector import fits
from occupancy.vision.model_file import SHIPPED_MODEL, ModelFile
from occupancy.vision.outlines import WHOLE_FRAME, Outlines, box_outline
from occupancy.vision.reading import SlotReader
from tests.methods.conftest import labelled_frame
from tests.support import lot
from training.learning.explaining import explain, grey_rendering
from training.learning.gpu_serving import gpu_reader
from training.learning.methods.architectures import CropNetwork
from training.learning.methods.heads import best_threshold
from training.learning.methods.pairs import before_and_after
from training.learning.methods.registry import METHODS
from training.learning.methods.slots import Slots
from training.learning.methods.trainer import train_by_plan

SIZE, EVERY = (lot.WIDTH, lot.HEIGHT), np.arange(len(lot.NAMES))


def trained(name, slots, **changes):
    method = METHODS[name]
    return train_by_plan(method, replace(method.short, **changes), slots, lambda progress: None)


@pytest.fixture(scope="module")
def handcrafted(slots):
    return trained("maps-handcrafted", slots, px=64, steps=40, batch=16)


def test_the_vib_network_has_the_papers_sizes():
    with torch.device("meta"):
        head = CropNetwork(METHODS["vib"], 224, pretrained=False).head
    sizes = [tuple(p.shape) for p in head.parameters() if p.ndim == 2]
    assert sizes == [(2048, 25_088), (2 * 1024, 2048), (1, 1024)]


def test_three_spaces_hold_a_slot_between_its_neighbours():
    (quad,) = three_spaces(lot.OUTLINES, SIZE, np.array([2])).astype(np.float32)
    centres = lot.OUTLINES.quads.mean(axis=1) * SIZE
    inside = [cv2.pointPolygonTest(quad, centre.tolist(), False) > 0 for centre in centres]
    assert np.flatnonzero(inside).tolist() == [1, 2, 3]
    assert quad[:, 1].min() < lot.OUTLINES.bounds[2, 0, 1] * lot.HEIGHT - 3, "room for a roof"


@given(st.lists(st.tuples(st.floats(-0.4, 1.4), st.floats(-0.4, 1.4)), min_size=3, max_size=6))
def test_any_outline_gives_a_crop(corners):
    frame = np.full((60, 80, 3), 90, np.uint8)
    for crop in ("box", "warped"):
        (cut,) = cut_crops(frame, Outlines([corners]), np.arange(1), crop, 32, level=2)
        assert 8 <= cut.shape[0] == cut.shape[1] <= 32


def test_a_picture_of_one_slot_has_three_spaces_too():
    frame = np.full((60, 80, 3), 90, np.uint8)
    (cut,) = cut_crops(frame, Outlines([WHOLE_FRAME]), np.arange(1), "three-spaces", 30)
    assert cut[15, 15].tolist() == [90] * 3


def test_a_warped_crop_is_the_same_however_its_outline_was_drawn():
    drawn = lot.OUTLINES.polygons[0]
    outlines = Outlines([drawn, drawn[::-1], np.roll(drawn, 1, axis=0)])
    first, *others = cut_crops(lot.image(), outlines, np.arange(3), "warped", 32)
    assert all((other == first).all() for other in others)


def test_region_levels_rise_in_quarters():
    quad = np.array([[0.0, 10], [30, 0], [40, 12], [10, 20]])
    assert [(quad - raised(quad, level))[0].tolist() for level in (0, 1, 4)] == [
        [0, 0],
        [0, 2],
        [0, 8],
    ]


def test_the_heuristics_differ_on_an_elongated_box():
    slot = Outlines([box_outline(0, 0, 10, 10)]).bounds
    boxes = Outlines(
        [box_outline(0, 0, 10, 10), box_outline(0, 0, 40, 10), box_outline(50, 0, 60, 10)]
    ).bounds
    assert fits(slot, boxes, "overlap").tolist() == [[1, 1, 0]]
    assert fits(slot, boxes, "centre").tolist() == [[1, 0, 0]]


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=1))
def test_no_other_cut_beats_the_best_threshold(samples):
    values, targets = torch.tensor(samples).T

    def errors(cut):
        return ((values > cut) != targets).sum()

    cuts = range(values.min(), values.max())
    assert all(errors(best_threshold(values, targets)) <= errors(cut) for cut in cuts)


def test_pairs_are_one_slot_either_side_of_a_change():
    times = {0: (), 300: ("A1",), 600: ("A1",), 90_000: ()}
    pairs = before_and_after(Slots.of(labelled_frame(cars, at) for at, cars in times.items()))
    assert (pairs.numbers.tolist(), pairs.states.tolist()) == ([0, 12], [0, 1])


def test_in_video_a_pair_skips_the_frames_in_which_the_slot_moves():
    def frame(seconds, cars, shift):
        return labelled_frame(cars, seconds, data=encode_jpeg(np.roll(lot.image(cars), shift, 1)))

    video = [((), 0), ((), 0), ((), 4), (("A1",), 8), (("A1",), 4), (("A1",), 0), (("A1",), 0)]
    pairs = before_and_after(Slots.of(frame(n, *each) for n, each in enumerate(video)))
    assert pairs.frame_numbers.tolist() == [1, 5]


def test_the_handcrafted_rule_reads_new_cars_and_its_channel_is_the_telling_one(handcrafted, slots):
    read = SlotReader(handcrafted).read(inspect_frame(lot.frame(seed=7)), lot.OUTLINES)
    assert np.mean((read.probabilities >= 0.5) == slots.states[:12]) >= 0.75
    (look,) = explain(handcrafted, lot.image(), lot.OUTLINES, 0).networks
    assert (look.channels, look.p_occupied > 0.5) == (16, True)
    assert np.ptp(look.telling_map) == 255


def test_the_heat_lies_on_the_car(model):
    why = explain(model, lot.image(("A3",)), lot.OUTLINES, 2)
    assert (why.p_occupied > 0.9, [look.name for look in why.networks]) == (
        True,
        ["quick", "careful"],
    )
    glow = (why.networks[1].heat_map - 0.45 * why.networks[1].crop).sum(axis=2)
    assert glow[64:192, 64:192].mean() > glow.mean()


def test_a_map_is_rendered_from_its_least_value_to_its_greatest():
    assert grey_rendering(np.array([-1.0, 0, 3])).tolist() == [0, 63, 255]
    assert grey_rendering(np.ones(2)).tolist() == [0, 0]


def test_a_backbone_that_cannot_be_had_is_reported_and_not_frozen(slots, monkeypatch):
    create = timm.create_model

    def offline(name, pretrained=False, **options):
        if pretrained:
            raise FileNotFoundError(name)
        return create(name, **options)

    monkeypatch.setattr(timm, "create_model", offline)
    model = trained("vit", slots, px=16, steps=1, batch=2, frozen=True)
    facts = model.manifest.metadata["adapted"]
    assert (facts["backbone"], facts["frozen"], facts["shortened"]) == ("unavailable", False, True)
    assert "transformer" in explain(model, lot.image(), lot.OUTLINES, 0).no_maps


@pytest.mark.parametrize(
    ("name", "frames", "cause"),
    [
        ("malexnet", [labelled_frame(())], "3 occupied"),
        ("vib-pairs", [labelled_frame(lot.SOME)], "before and after"),
        ("adversarial", [labelled_frame(lot.SOME)], "unlabelled"),
    ],
)
def test_a_method_says_what_it_lacks(name, frames, cause):
    with pytest.raises(BadInput, match=cause):
        trained(name, Slots.of(frames))


@pytest.mark.parametrize("name", ["sift-svm", "sift-count"])
def test_a_slot_without_keypoints_reads_free(name, slots):
    flat = np.full((lot.HEIGHT, lot.WIDTH, 3), 90, np.uint8)
    assert classifier_for(trained(name, slots)).read(flat, lot.OUTLINES, EVERY).max() < 0.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"crop": None}, "needs a crop"),
        ({"method": "telepathy"}, "method"),
        ({"method": "keypoints"}, "does not run"),
        ({"method": "vehicle-boxes"}, "no network named centre"),
        ({"networks": [{"name": "network", "architecture": "", "patch_px": 2000}]}, "at most 512"),
    ],
)
def test_a_file_that_does_not_suit_its_method_is_refused(handcrafted, changes, cause):
    manifest = json.dumps(handcrafted.manifest.model_dump() | changes)
    data = lot.zipped({"manifest.json": manifest, "network.onnx": handcrafted.graphs["network"]})
    with pytest.raises(BadInput, match=cause):
        classifier_for(ModelFile.from_bytes(data)).read(lot.image(), lot.OUTLINES, EVERY)


def test_a_released_model_is_written_back_byte_for_byte(model):
    assert model.to_bytes() == SHIPPED_MODEL.read_bytes()


def test_a_gpu_worker_reads_other_methods_on_the_processor(handcrafted):
    frame = inspect_frame(lot.frame())
    readings = (make(handcrafted).read(frame, lot.OUTLINES) for make in (gpu_reader, SlotReader))
    assert next(readings).known() == next(readings).known()
