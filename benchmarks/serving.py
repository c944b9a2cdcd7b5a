"""Times a running server through HTTP and sockets, beside the vision alone and an empty view."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import Stopwatch, print_table
from occupancy.vision.frames import inspect_frame
from occupancy.vision.layout import parse_layout
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader
from tests.support import lot
from tests.support.site import next_message, running_site

_ROUNDS = 30


def timings(site: Any, slots: int) -> Iterator[tuple[str, float]]:
    slug = f"lot-{slots}"
    push, base = site.add_lot(slug, is_public=True), f"lots/{slug}"
    drawn = lot.layout()["slots"]
    layout = {
        "slots": [
            drawn[i % len(drawn)] | {"id": drawn[i]["id"] if i < len(drawn) else i}
            for i in range(slots)
        ]
    }
    (viewpoint,) = site.call("GET", f"{base}/viewpoints")["results"]
    with (saving := Stopwatch()):
        site.call("PUT", f"{base}/viewpoints/{viewpoint['key']}/layout", layout)
    yield "Save a layout", saving.median_ms

    frames = [lot.frame(), lot.frame((*lot.SOME, "A2"))] * (_ROUNDS // 2)
    reader, outlines, memory = SlotReader(ModelFile.load()), parse_layout(layout).outlines, None
    vision, whole_way = Stopwatch(), Stopwatch()
    with site.socket(slug) as socket:
        next_message(socket, "snapshot")
        for frame in frames:
            with vision:
                memory = reader.read(inspect_frame(frame), outlines, memory).memory
            with whole_way:
                push(frame)
                next_message(socket, "update")
    yield "Baseline: the vision alone", vision.median_ms
    yield "Pushed frame to socket", whole_way.median_ms

    files = lot.labelled_files(slots // 10)
    with (previewing := Stopwatch()):
        job = site.call(
            "POST", f"{base}/imports", files={"files": ("labels.zip", lot.zipped(files))}
        )
        site.finished(f"{base}/imports/{job['key']}")
    with (importing := Stopwatch()):
        site.call("POST", f"{base}/imports/{job['key']}/confirm")
        site.finished(f"{base}/imports/{job['key']}")
    yield "Preview 120 or 1,200 labels", previewing.median_ms
    yield "Import them", importing.median_ms

    slot = site.call("GET", f"{base}/slots")["results"][0]["key"]
    manage = f"/api/v1/manage/{base}"
    for name, path in {
        "Baseline: health check": "/healthz",
        "Availability": f"/api/v1/{base}/availability/",
        "Live map": f"{manage}/map/",
        "One slot": f"{manage}/slots/{slot}/",
        "Its crop": f"{manage}/slots/{slot}/crop/",
        "Crops to check": f"{manage}/labels/to-check/",
        "Export labels": f"{manage}/labels/export/",
    }.items():
        stopwatch = Stopwatch()
        for _ in range(_ROUNDS):
            with stopwatch:
                site.http.get(path).raise_for_status()
        yield name, stopwatch.median_ms


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--modes", nargs="+", choices=("embedded", "production"), default=["embedded", "production"]
    )
    columns: dict[str, dict[str, float]] = {}
    for mode in parser.parse_args().modes:
        with (
            TemporaryDirectory() as folder,
            redirect_stdout(None),
            running_site(Path(folder), mode) as site,
        ):
            columns |= {
                f"{mode}, {slots:,} slots": dict(timings(site, slots)) for slots in (100, 1000)
            }
    names = next(iter(columns.values()))
    print_table(
        ("Median ms", *columns), ((n, *(f"{c[n]:,.1f}" for c in columns.values())) for n in names)
    )


if __name__ == "__main__":
    main()
