"""What the labelling tools really write, and what must not be guessed from it."""

import io

import numpy as np
import pytest
from PIL import Image

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import encode_jpeg
from occupancy.vision.outlines import WHOLE_FRAME, overlap
from tests.formats.test_formats import (
    FREE,
    FREE_PX,
    IMAGE,
    SAMPLES,
    STUDIO_SIZE,
    TAKEN_PX,
    assert_has_the_two_slots,
    read,
)
from training.formats import coco, sheets
from training.formats.words import parse_state

BOXES = "0 0.2 0.4 0.2 0.4\n1 0.7 0.4 0.4 0.4\n"
RECTANGLE = {"x": 10, "y": 20, "width": 20, "height": 40, **STUDIO_SIZE}


def states(dataset):
    return {frame.name: [label.occupied for label in frame.labels] for frame in dataset.frames}


def causes(dataset):
    return " ".join(problem.message for problem in dataset.problems)


def as_coco(*annotations, kind="free", image=IMAGE, **fields):
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100} | fields],
        "categories": [{"id": 1, "name": kind}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [20, 20, 40, 40]} | a for a in annotations
        ],
    }
    return read({"a.jpg": image, "a.json": document})


@pytest.mark.parametrize("name", ["no_parking", "No space", "slot 1", "bay_0"])
def test_a_yes_or_no_within_a_name_is_no_state(name):
    with pytest.raises(BadInput, match="not a state"):
        parse_state(name)


def test_a_column_that_asks_whether_it_is_occupied_outranks_a_status():
    table = "frame,slot,status,occupied\na.jpg,1,open,yes"
    assert states(read({"a.jpg": IMAGE, "a.csv": table})) == {"a.jpg": [True]}


def test_numbered_folders_are_states_only_as_a_pair():
    names = ["Free/lot1/a.jpg", "set/0/b.jpg", "set/1/c.jpg", *(f"bays/{n}/d.jpg" for n in "012")]
    dataset = read(dict.fromkeys(names, IMAGE))
    assert states(dataset) == {names[0]: [False], names[1]: [False], names[2]: [True]}
    assert [problem.where for problem in dataset.problems] == names[3:]


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        ("20260301-100000.jpg", ["20260302-100000.jpg"]),
        ("aaaaaaaa-noon.jpg", ["bbbbbbbb-noon.jpg"]),
        ("a_jpg.rf.0a.jpg", ["a_jpg.rf.1b.jpg"]),
        ("gate/1.jpg", ["gate/2.jpg", "roof/1.jpg"]),
    ],
)
def test_a_missing_picture_is_not_replaced_by_its_namesake(wanted, others):
    dataset = read(dict.fromkeys(others, IMAGE) | {"a.csv": f"frame,slot,state\n{wanted},1,free"})
    assert (dataset.frames, causes(dataset)[:14]) == ([], "no image named")


@pytest.mark.parametrize("labelled", ["1a2b3c4d__0f0f0f0f-a.jpg", "1a2b3c4d-0f0f0f0f-a.jpg"])
def test_a_picture_is_found_under_several_hashes(labelled):
    table = f"frame,slot,state\n{labelled},1,free"
    files = {"0f0f0f0f-a.jpg": IMAGE, "11111111-a.jpg": IMAGE, "a.csv": table}
    assert states(read(files)) == {"0f0f0f0f-a.jpg": [False]}


def test_attributes_give_the_state_in_cvats_xml_and_in_its_coco():
    given = ["true", "__undefined__", "false"]
    boxes = "".join(
        f'<box label="{kind}" xtl="1" ytl="1" xbr="9" ybr="9">'
        f'<attribute name="is_occupied">{value}</attribute></box>'
        for kind, value in zip(["stall", "free", "occupied"], given, strict=True)
    )
    image = f'<image name="a.jpg" subset="Test" width="200" height="100">{boxes}</image>'
    pictures = {"images/Train/a.jpg": IMAGE, "images/Test/a.jpg": IMAGE}
    dataset = read(pictures | {"a.xml": f"<annotations>{image}</annotations>"})
    assert states(dataset) == {"images/Test/a.jpg": [True, False]}
    assert causes(dataset) == "it is labelled both free and occupied"
    both = ({"attributes": {"occupied": value}} for value in (True, False))
    assert states(as_coco(*both, kind="parking spot")) == {"a.jpg": [True, False]}


@pytest.mark.parametrize(
    "segmentation",
    [
        [[20, 20, 38, 20, 38, 60, 20, 60], [42, 20, 60, 20, 60, 40, 60, 60, 42, 60]],
        [[*np.ravel(FREE_PX).tolist(), *FREE_PX[0]]],
        [[*np.linspace((20, 20), (60, 20), 90).ravel().tolist(), 60, 60, 20, 60]],
        {"size": [100, 200], "counts": "0"},
    ],
    ids=["cut in two", "closed", "traced", "a mask"],
)
def test_a_coco_segmentation_gives_the_whole_slot(segmentation):
    (label,) = as_coco({"segmentation": segmentation}).frames[0].labels
    assert len(label.outline) == 4 and overlap(label.outline, FREE) > 0.99


def test_a_crowd_is_no_slot():
    assert "iscrowd" in causes(as_coco({"iscrowd": 1}))


@pytest.mark.parametrize(
    "given", [{"width": 0, "height": None}, {"image": encode_jpeg(np.zeros((64, 64), np.uint8))}]
)
def test_the_stated_size_counts_and_the_pictures_where_there_is_none(given):
    assert as_coco({}, **given).frames[0].labels[0].outline == pytest.approx(FREE)


def test_pixels_of_a_picture_on_its_side_are_not_guessed():
    exif, turned = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.new("L", (200, 100)).save(turned, "jpeg", exif=exif)
    dataset = as_coco({}, image=turned.getvalue())
    assert not dataset.frames and "labelled at 200x100, but upright it is 100x200" in causes(
        dataset
    )


def test_a_picture_that_was_shrunk_after_labelling_is_left_out():
    slots = [{"coordinates": corners, "label": 1} for corners in (FREE_PX, TAKEN_PX, TAKEN_PX)]
    dataset = read({"a.jpg": encode_jpeg(np.zeros((45, 90), np.uint8)), "a.json": {"lots": slots}})
    assert not dataset.frames and "beyond 90x45 pixels" in causes(dataset)


def annotation(kind, day, **fields):
    result = {"from_name": "label", "value": RECTANGLE | {"rectanglelabels": [kind]}}
    return {"result": [result], "updated_at": f"2026-03-0{day}T10:00:00Z", **fields}


@pytest.mark.parametrize(
    "annotations",
    [
        [annotation("busy", 2), annotation("free", 1)],
        [annotation("busy", 1, ground_truth=True), annotation("free", 2)],
    ],
)
def test_of_several_annotations_the_ground_truth_or_the_latest_counts(annotations):
    task = {"data": {"image": "a.jpg"}, "annotations": annotations}
    task["predictions"] = [annotation("free", 3)]
    assert states(read({"a.jpg": IMAGE, "a.json": [task]})) == {"a.jpg": [True]}


def test_json_min_repeats_tasks_and_shapes():
    records = [
        {"id": 1, "image": "a.jpg", "updated_at": at}
        | {"box": [RECTANGLE], "label": [RECTANGLE | {"labels": [kind]}]}
        for kind, at in (("busy", "2026-03-02"), ("free", "2026-03-01"))
    ]
    assert states(read({"a.jpg": IMAGE, "a.json": records})) == {"a.jpg": [True]}


@pytest.mark.parametrize("shape", [RECTANGLE, {}], ids=["a region", "a crop"])
def test_a_choice_gives_the_state_unless_it_answers_another_question(shape):
    answers = {"choice": "Occupied", "hidden": "No"}
    results = [
        {"id": "r", "from_name": question, "value": shape | {"choices": [word]}}
        for question, word in answers.items()
    ]
    if shape:
        results.append({"id": "r", "value": shape | {"rectanglelabels": ["slot"]}})
    task = {"data": {"image": "a.jpg"}, "annotations": [{"result": results}]}
    (frame,) = read({"a.jpg": IMAGE, "a.json": [task]}).frames
    assert ([label.occupied for label in frame.labels], frame.is_crop) == ([True], not shape)


@pytest.mark.parametrize(
    "files",
    [
        {"classes.txt": "free\nbusy\n", "notes.json": {"categories": []}, "labels/a.txt": BOXES},
        {
            "_darknet.labels": "free\nbusy",
            "a.txt": BOXES.replace("0 ", "0.0 ").replace("1 ", "1.0 "),
        },
        {
            "data.yaml": "kpt_shape: [2, 2]\nnames: [free, busy]",
            "a.txt": BOXES.replace("\n", " 0.1 0.1 0.9 0.9\n"),
        },
    ],
    ids=["Label Studio's", "classes as floats", "keypoints"],
)
def test_yolos_variants(files):
    assert_has_the_two_slots(read(files | {"images/a.jpg": IMAGE}))


def test_yolo_sets_keep_their_own_order_of_classes():
    files = {"x/data.yaml": "names: [free, busy]", "y/data.yaml": "names: [busy, free]"}
    for name in "xyz":
        files |= {f"{name}/images/a.jpg": IMAGE, f"{name}/labels/a.txt": BOXES}
    dataset = read(files)
    assert states(dataset) == {"x/images/a.jpg": [False, True], "y/images/a.jpg": [True, False]}
    assert "list different classes" in causes(dataset)


def test_an_angle_is_not_taken_for_a_confidence():
    lines = "0 0.5 0.5 0.2 0.2 0.93\n0 0.5 0.5 0.2 0.2 -37.5"
    dataset = read({"a.jpg": IMAGE, "a.txt": lines, "classes.txt": "free"})
    assert states(dataset) == {"a.jpg": [False]} and "an angle" in causes(dataset)


@pytest.mark.parametrize("writer", [coco, sheets])
def test_an_export_keeps_the_camera_the_conditions_and_what_is_a_crop(writer):
    frames = read(SAMPLES["PKLot"]).frames + read({"Free/b.jpg": IMAGE}).frames
    frames[0].conditions = ("night", "car_occlusion")
    pictures = {frame.name: IMAGE for frame in frames}
    again = read(pictures | {writer.FILE_NAME: writer.write(frames)}).frames
    assert [(f.camera, f.conditions, f.is_crop) for f in again] == [
        ("x", ("night", "car_occlusion"), False),
        ("", (), True),
    ]
    assert again[1].labels[0].outline == pytest.approx(WHOLE_FRAME)


def test_an_spkl_set_gives_each_slot_once_on_the_original_picture():
    outlined = SAMPLES["SPKL"]["int_markup/a.json"]
    boxes = ["S/S/patch_markup/a.json", "S/S/patch_markup/classes/Busy/a.json"]
    copies = ["S/S/splitted_images/train/a.jpg", "S/S_annotation_classes/Fog/a.jpg"]
    files = dict.fromkeys([*boxes, "S/S/int_markup/a.json"], outlined)
    dataset = read(files | dict.fromkeys([*copies, "S/S/images/a.jpg"], IMAGE))
    assert (states(dataset), dataset.problems) == ({"S/S/images/a.jpg": [False, True]}, [])
    assert_has_the_two_slots(read({"images/a.jpg": IMAGE, "patch_markup/a.json": outlined}))


def test_label_studios_storage_keeps_the_task_in_the_annotation_and_a_size_is_optional():
    box = {"x": 10, "y": 20, "width": 20, "height": 40, "rotation": 0, "rectanglelabels": ["free"]}
    task = {"id": 7, "data": {"image": "s3://bucket/a.jpg"}}
    stored = {"id": 1, "result": [{"from_name": "label", "value": box}], "task": task}
    (label,) = read({"a.jpg": IMAGE, "1.json": stored}).frames[0].labels
    assert (label.occupied, label.outline) == (False, pytest.approx(FREE))


def test_a_picture_with_only_tags_is_reported():
    image = '<image name="a.jpg"><tag label="free"/></image>'
    assert "only tags" in causes(
        read({"a.jpg": IMAGE, "a.xml": f"<annotations>{image}</annotations>"})
    )
