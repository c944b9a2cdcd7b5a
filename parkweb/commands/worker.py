"""`worker`: runs the tasks of some or all queues."""

import os
from argparse import ArgumentParser, Namespace

import cv2
from django.conf import settings

from occupancy.extras import require_extra
from occupancy.stopping import stop_event
from occupancy.vision.errors import BadInput
from parkweb.commands.serving import require_production
from parkweb.workers import working

# Frames wait in their own threads, so this many more are needed to fill a batch.
_GPU_BATCH = 32


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--queues",
        metavar="Q,...",
        help="of capture, inference, vehicles, training and delivery; default: all",
    )
    parser.add_argument("--gpu", action="store_true", help="read frames on a CUDA device")
    parser.add_argument("--threads", type=int, help="for each queue; default: what suits it")


def run(options: Namespace) -> int:
    queues = options.queues.split(",") if options.queues else list(settings.QUEUE_THREADS)
    if unknown := set(queues) - settings.QUEUE_THREADS.keys():
        raise BadInput(
            f"there is no queue {min(unknown)!r}; choose from {', '.join(settings.QUEUE_THREADS)}"
        )
    threads = {queue: settings.QUEUE_THREADS[queue] for queue in queues}
    if options.gpu:
        require_extra("train", needed_by="--gpu")
        from training.learning.gpu_serving import require_cuda

        require_cuda()
        settings.SLOT_READER = "training.learning.gpu_serving.gpu_reader"
        if "inference" in threads:
            threads["inference"] += _GPU_BATCH
    if options.threads is not None:
        if options.threads < 1:
            raise BadInput("--threads must be at least 1")
        threads = dict.fromkeys(threads, options.threads)
    require_production("worker")
    cv2.setNumThreads(1)  # Frames already run side by side.
    if queues == ["vehicles"] and hasattr(os, "nice"):
        # Surveys get what time frames leave. In a shared process they would hold its GIL meanwhile.
        os.nice(15)
    stop = stop_event()
    with working(threads):
        print(f"Working on {', '.join(queues)}.", flush=True)
        stop.wait()
    return 0
