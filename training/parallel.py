"""Spreads slow, independent work over every core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cv2
from tqdm import tqdm


def in_parallel[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], title: str
) -> list[Result]:
    """The workers are forked, which spares each importing torch, so `work` must not use CUDA."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork.
    try:
        with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
            return list(tqdm(pool.map(work, jobs), title, len(jobs), mininterval=10))
    finally:
        cv2.setNumThreads(threads)
