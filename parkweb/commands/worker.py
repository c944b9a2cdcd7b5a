"""`worker`: runs the tasks of some or all queues."""

import threading
from argparse import ArgumentParser, Namespace

import cv2
from django.conf import settings

from occupancy.vision.errors import BadInput
from parkweb.celery import app
from parkweb.commands.serving import require_production
from training.extra import require_training_extra

# Frames wait in their own threads, so this many more are needed to fill a batch.
_GPU_BATCH = 32
# Threads, not forks: the heavy work releases the GIL, and CUDA does not survive a fork.
_POOL = {
    "pool_cls": "threads",
    "without_gossip": True,
    "without_mingle": True,
    "without_heartbeat": True,
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--queues",
        metavar="Q,...",
        help="of capture, inference, vehicles and training; default: all",
    )
    parser.add_argument("--gpu", action="store_true", help="read frames on a CUDA device")
    parser.add_argument("--threads", type=int, help="default: enough for those queues")


def run(options: Namespace) -> int:
    require_production("worker")
    queues = options.queues.split(",") if options.queues else list(settings.QUEUE_THREADS)
    if unknown := set(queues) - settings.QUEUE_THREADS.keys():
        raise BadInput(
            f"there is no queue {min(unknown)!r}; choose from {', '.join(settings.QUEUE_THREADS)}"
        )
    # Surveys get threads of their own, or a burst of them could hold up every frame.
    pooled = [queue for queue in queues if queue != "vehicles"] or queues
    threads = sum(settings.QUEUE_THREADS[queue] for queue in pooled)
    if options.gpu:
        require_training_extra()
        from training.learning.gpu_serving import require_cuda

        require_cuda()
        settings.SLOT_READER = "training.learning.gpu_serving.gpu_reader"
        threads += _GPU_BATCH
    cv2.setNumThreads(1)  # Frames already run side by side.
    if pooled != queues:
        _start_beside("vehicles")
    worker = app.Worker(
        queues=pooled,
        concurrency=options.threads or threads,
        **_POOL,
        quiet=True,
        redirect_stdouts=False,
        ready_callback=lambda consumer: print(f"Working on {', '.join(queues)}.", flush=True),
    )
    worker.start()
    return int(worker.exitcode or 0)


def _start_beside(queue: str) -> None:
    """Returns once it has chosen its queue, since workers do that on their shared application."""
    ready = threading.Event()
    worker = app.WorkController(
        queues=[queue],
        concurrency=settings.QUEUE_THREADS[queue],
        ready_callback=lambda consumer: ready.set(),
        # The process's one event loop is the main worker's. Without it, prefetch limits stall.
        use_eventloop=False,
        prefetch_multiplier=0,
        **_POOL,
    )
    threading.Thread(target=worker.start, name=queue, daemon=True).start()
    ready.wait()
