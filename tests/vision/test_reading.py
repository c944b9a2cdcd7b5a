import cv2
import numpy as np
import pytest

from occupancy.vision.classifier import run_cascade
from occupancy.vision.frames import decode_frame, encode_jpeg, inspect_frame
from occupancy.vision.gating import REFRESH_FRAMES
from occupancy.vision.model_file import Manifest, NetworkSpec
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import state_of
from tests.support import lot
from tests.support.needs import real_data
from training.formats.recognition import load_dataset

SHAPE = (lot.HEIGHT, lot.WIDTH, 3)


def read(reader, image, memory=None, outlines=lot.OUTLINES):
    return reader.read(inspect_frame(encode_jpeg(image)), outlines, memory)


def named(reading):
    return dict(zip(lot.NAMES, map(state_of, reading.known()), strict=True))


def noisy(image, deviation):
    return (
        (image + np.random.default_rng(0).normal(0, deviation, SHAPE)).clip(0, 255).astype(np.uint8)
    )


def with_clock(image):
    return cv2.putText(image, "2026-03-01 12:00:00 CAM 1", (20, 40), 0, 0.9, (255, 255, 255), 2)


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: np.zeros(SHAPE, np.uint8), "black"),
        (lambda: with_clock(noisy(5, 2)), "black"),
        (lambda: np.full(SHAPE, 128, np.uint8), "featureless"),
        (
            lambda: cv2.putText(
                with_clock(noisy(90, 0)), "NO SIGNAL", (150, 320), 0, 3, (255,) * 3, 6
            ),
            "featureless",
        ),
        (lambda: np.full(SHAPE, 255, np.uint8), "featureless"),
        (lambda: noisy(128, 70), "noise"),
        (lambda: cv2.GaussianBlur(lot.image(), (0, 0), 18), "out of focus"),
        (lambda: noisy(cv2.GaussianBlur(lot.image(), (0, 0), 24), 5), "out of focus"),
        (lambda: np.zeros((4, 4, 3), np.uint8), "too small"),
    ],
)
def test_a_frame_that_shows_nothing_gives_unknown(reader, make, fault):
    reading = read(reader, make())
    assert fault in reading.fault
    assert set(named(reading).values()) == {"unknown"}


@pytest.mark.parametrize("occupied", [(), lot.SOME, tuple(lot.NAMES)])
def test_an_empty_or_full_lot_reads_right_by_day_and_night(reader, occupied):
    day = lot.image(occupied)
    for image in (
        day,
        noisy(day * 0.25, 3),
        cv2.resize(day, (3200, 2400)),
        cv2.resize(day, (320, 240)),
    ):
        assert named(read(reader, image)) == lot.states(occupied)


def test_a_slot_blacked_out_in_a_good_frame_is_unknown(reader):
    image = lot.image()
    image[:, : lot.WIDTH // 3] = 0
    states = named(read(reader, image))
    assert (states["A1"], states["B6"]) == ("unknown", "occupied")


@pytest.mark.parametrize("level", [18, 130, 235])
def test_cars_behind_a_partial_cover_are_unknown_until_it_goes(reader, level):
    before = read(reader, lot.image())
    cover = np.zeros((*SHAPE[:2], 1))
    cover[:, : lot.WIDTH // 2 + 10] = 1
    cover = cv2.blur(cover, (15, 15))[..., None]
    covered = read(reader, noisy(lot.image() * (1 - cover) + level * cover, 2), before.memory)
    behind = {name for name in lot.NAMES if name[1] in "123"}
    assert named(covered) == lot.states() | dict.fromkeys(behind, "unknown")
    assert named(read(reader, lot.image(), covered.memory)) == lot.states()


def test_an_outline_too_small_to_show_anything_is_unknown(reader):
    speck = np.array([[0.5, 0.5], [0.51, 0.5], [0.505, 0.5001]])
    outlines = Outlines([speck, *lot.OUTLINES.polygons])
    speck_reading, *others = read(reader, lot.image(), None, outlines).known()
    assert (speck_reading, None in others) == (None, False)


def test_real_night_and_fog_frames_are_usable_and_defocused_ones_are_not(reader):
    frames = [
        f
        for f in load_dataset(real_data("acpds")).frames
        if "GOPR0" in f.name or "GOPR674" in f.name
    ]
    assert len(frames) > 30
    for frame in frames:
        outlines = Outlines([outline for outline, _ in frame.known])
        assert reader.read(inspect_frame(frame.read()), outlines).fault is None
        assert read(
            reader, cv2.stackBlur(decode_frame(frame.read()), (121, 121)), None, outlines
        ).fault


def test_gating_rereads_the_slot_that_changed_and_few_others(reader):
    first = read(reader, lot.image())
    dimmer = (lot.image((*lot.SOME, "B4")) * 0.8).astype(np.uint8)
    second = read(reader, dimmer, first.memory)
    assert named(second) == lot.states((*lot.SOME, "B4"))
    assert first.classified == len(lot.NAMES)
    assert 1 <= second.classified <= 3


def test_a_wrong_reading_does_not_stick_in_a_still_scene(reader):
    frame = inspect_frame(lot.frame())
    reading = reader.read(frame, lot.OUTLINES)
    reading.memory.probabilities[:] = 1 - reading.memory.probabilities
    for _ in range(REFRESH_FRAMES):
        reading = reader.read(frame, lot.OUTLINES, reading.memory)
    assert named(reading) == lot.states()


def test_the_careful_network_rereads_only_unsure_slots():
    specs = [
        NetworkSpec(name=n, architecture="", patch_px=8, weight=w)
        for n, w in (("quick", 1), ("careful", 3))
    ]
    logits = {"quick": np.array([-6.0, 0.4, 6.0]), "careful": np.array([9.0, -4.0, -9.0])}
    asked = {}

    def logits_of(spec, pending):
        asked[spec.name] = pending.tolist()
        return logits[spec.name][pending]

    probabilities = run_cascade(Manifest(networks=specs), [3], logits_of)
    assert asked == {"quick": [0, 1, 2], "careful": [1]}
    assert probabilities == pytest.approx(1 / (1 + np.exp([6, 2.9, -6])))


def test_each_frames_rereads_are_capped_and_go_to_its_least_sure_slots():
    specs = [NetworkSpec(name=name, architecture="", patch_px=8) for name in ("quick", "careful")]
    asked = {}

    def logits_of(spec, pending):
        asked[spec.name] = sorted(pending.tolist())
        return pending / 1000

    run_cascade(Manifest(networks=specs), [200, 10], logits_of)
    assert asked["careful"] == [*range(14), *range(200, 207)]
