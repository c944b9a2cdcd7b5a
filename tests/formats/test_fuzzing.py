"""Whatever the damage, a parser gives something sound or says what is wrong."""

import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from PIL import Image
from rest_framework.exceptions import ValidationError

from occupancy import schedules
from occupancy.fetching import addresses
from occupancy.fetching.http_frames import first_jpeg
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.layout import load_layout, parse_layout
from occupancy.vision.model_file import Manifest, ModelFile, NetworkSpec
from occupancy.vision.outlines import checked_outline
from tests.formats.mutations import damaged_inside, mutants
from tests.formats.test_formats import FREE, FREE_PX, IMAGE, SAMPLES, TAKEN, TAKEN_PX, workbook
from tests.support.lot import write_files, zipped
from training.formats.files import Files
from training.formats.kitti import read_boxes
from training.formats.layouts import read_layout
from training.formats.recognition import read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")

TABLE = [["frame", "slot", "state", "outline"], ["a.jpg", "1", "free", str(FREE.tolist())]]
LAYOUT = {
    "slots": [{"id": "A", "polygon": FREE.tolist()}, {"id": 2, "polygon": TAKEN.tolist()}],
    "area": FREE.tolist(),
    "no_parking": [TAKEN.tolist()],
    "slot_width_m": 2.4,
}
LABELS = SAMPLES | {
    "CSV": {"a.jpg": IMAGE, "a.csv": "\n".join(";".join(row) for row in TABLE)},
    "xlsx": {"a.jpg": IMAGE, "a.xlsx": workbook(*TABLE)},
}
LAYOUTS = LABELS | {
    "Parkweb": {"a.json": LAYOUT},
    "Ultralytics": {"a.json": [{"points": FREE_PX}, {"points": TAKEN_PX}]},
    "CNR-EXT": {"camera1.csv": SAMPLES["CNR-EXT"]["camera1.csv"]},
}
KITTI = {
    "image_2/a.jpg": IMAGE,
    "calib/a.txt": "P2: 700 0 100 45 0 700 50 0.2 0 0 1 0.003",
    "label_2/a.txt": "Car 0 0 -1.6 60 20 90 60 1.5 1.6 3.9 -0.6 1.7 20 -1.6",
}
DAIR = {
    "image/a.jpg": IMAGE,
    "calib/camera_intrinsic/a.json": {"cam_K": [700, 0, 100, 0, 700, 50, 0, 0, 1]},
    "calib/virtuallidar_to_camera/a.json": {
        "rotation": [[0, -1, 0], [0, 0, -1], [1, 0, 0]],
        "translation": [[0], [5], [0]],
    },
    "label/camera/a.json": [
        {
            "type": "Car",
            "rotation": 0.1,
            "2d_box": {"xmin": 60, "ymin": 20, "xmax": 90, "ymax": 60},
            "3d_dimensions": {"l": 3.9, "w": 1.6, "h": 1.5},
            "3d_location": {"x": 20, "y": 1, "z": 0.7},
        }
    ],
}


def as_bytes(content):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    return text.encode() if isinstance(text, str) else text


def fuzz(parse, sound, count, damage=None):
    parse(sound)
    for data in mutants(sound, count, damage):
        try:
            parse(data)
        except BadInput as error:
            assert str(error), data
        except Exception as error:
            error.add_note(f"The input was {data!r}")
            raise


def fuzz_each_file(parse, sample, count):
    files = {name: as_bytes(content) for name, content in sample.items()}
    for name in (name for name in files if files[name] != IMAGE):

        def with_others(data, name=name):
            parse(files | {name: data})

        fuzz(with_others, files[name], count)
        if name.endswith(".xlsx"):
            fuzz(with_others, files[name], count, damaged_inside)


def read_archive(data):
    dataset = read_dataset(Files.in_zip(io.BytesIO(data)))
    assert all(problem.message and "\0" not in str(problem) for problem in dataset.problems)
    for frame in dataset.frames:
        frame.read()
        assert all(abs(outline).max() <= 1.5 for outline, _ in frame.known)


@pytest.mark.parametrize("name", LABELS)
def test_label_files(name):
    fuzz_each_file(lambda files: read_archive(zipped(files)), LABELS[name], 60)


def test_archives():
    fuzz(read_archive, zipped({n: as_bytes(c) for n, c in SAMPLES["SPKL"].items()}), 500)


@pytest.mark.parametrize("name", LAYOUTS)
def test_what_the_editor_imports_can_be_saved(name):
    def parse(files):
        for slot in read_layout(files, (200, 100)).slots:
            saved = {"slots": [{"id": slot.slot or "new", "polygon": slot.outline.tolist()}]}
            try:
                parse_layout(saved)
            except BadInput as error:
                pytest.fail(str(error))

    fuzz_each_file(parse, LAYOUTS[name], 40)


def test_layout_files(tmp_path):
    def parse(files):
        for outline in load_layout(write_files(tmp_path, files) / "a.json").outlines.polygons:
            checked_outline(outline)

    fuzz_each_file(parse, LAYOUTS["Parkweb"], 200)


@pytest.mark.parametrize("sample", [KITTI, DAIR], ids=["KITTI", "DAIR-V2X"])
def test_3d_boxes(sample, tmp_path):
    def parse(files):
        (frame,) = read_boxes(write_files(tmp_path, files))
        assert np.isfinite(frame.camera.matrix).all()
        assert all(np.isfinite(np.hstack(list(vars(v).values()))).all() for v in frame.vehicles)

    fuzz_each_file(parse, sample, 40)


def small_model():
    manifest = Manifest(networks=[NetworkSpec(name="a", architecture="quick", patch_px=64)])
    return ModelFile(manifest, {"a": b"graph"}, {"a": b"tensors"}).to_bytes()


def test_a_model_files_entries():
    fuzz(ModelFile.from_bytes, small_model(), 300, damaged_inside)


def test_model_archives():
    fuzz(ModelFile.from_bytes, small_model(), 1000)


def picture(kind, **options):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    pixels = np.random.default_rng(0).integers(0, 255, (24, 40, 3), np.uint8)
    Image.fromarray(pixels).save(buffer, kind, exif=exif, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "sound",
    [picture("JPEG"), picture("JPEG", progressive=True), picture("PNG"), picture("WEBP")],
    ids=["JPEG", "progressive", "PNG", "WebP"],
)
def test_frames(sound):
    def parse(data):
        frame = inspect_frame(data)
        if frame.width * frame.height < 10**6:
            assert frame.decode().shape == (frame.height, frame.width, 3)
            assert frame.decode(max_shrink=8, grey=True).ndim == 2

    fuzz(parse, sound, 300)


def test_an_mjpeg_stream_gives_the_same_however_it_is_cut():
    part = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + picture("JPEG") + b"\r\n"
    assert first_jpeg([part * 2]) == picture("JPEG")
    for number, stream in enumerate(mutants(part * 2, 300)):
        size = 1 + number % 97
        found = first_jpeg(stream[at : at + size] for at in range(0, len(stream), size))
        assert found == first_jpeg([stream]) and found in stream
        assert not found or (found[:2], found[-2:]) == (b"\xff\xd8", b"\xff\xd9")


def test_a_schedule_that_is_taken_can_be_worked_out():
    night = [{"days": [0, 6], "start": "22:00", "end": "02:30"}] * 2
    local = datetime(2027, 3, 28, 0, 30, tzinfo=UTC).astimezone(ZoneInfo("Europe/Paris"))
    for text in mutants(as_bytes(night), 400):
        try:
            schedule = schedules.ScheduleField().run_validation(json.loads(text))
        except ValueError, ValidationError:
            continue
        is_active = schedules.is_active(schedule, local)
        assert is_active == bool(schedules.active_since(schedule, local))
        if change := schedules.next_change(schedule, local):
            assert schedules.is_active(schedule, change.astimezone(local.tzinfo)) != is_active


@pytest.mark.parametrize(
    "sound",
    [
        b"http://cam.test:8080/a?u={username}&pwd={password}",
        b"rtsp://[::1]:554/s",
        b"http://127.0.0.1/",
    ],
)
def test_a_camera_address_that_is_taken_names_one_host(sound):
    """Only the text is looked at: no name is looked up, and nothing connects."""

    def parse(data):
        text = data.decode(errors="replace")
        addresses.checked_address(text, addresses.HTTP_SCHEMES + addresses.RTSP_SCHEMES)
        url = addresses.Target(text, addresses.Credentials("a@b", "c/d#")).url()
        assert url.host and not url.userinfo and 0 < addresses.port_of(url) < 2**16
        url.raw_host.decode("ascii")
        with suppress(ValueError):
            assert addresses.is_allowed_ip(url.host)

    fuzz(parse, sound, 400)
