"""A probe takes a number, then any fixtures. It returns if that much is taken, or else raises."""

import re
import resource
from contextlib import contextmanager
from pathlib import Path

SPARE_BYTES = 768 * 2**20


@contextmanager
def capped_memory(pid=0):
    """The process, or this one, may take only so much more than it has."""
    status = Path(f"/proc/{pid or 'self'}/status").read_text()
    cap = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 2**10 + SPARE_BYTES
    before = resource.prlimit(pid, resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (cap, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_DATA, before)


class Refused(Exception):
    pass


class Probes(dict):
    """By the row of docs/limits.md: the probe, and a pattern for the cause that a refusal gives."""

    def of(self, row, cause):
        def register(probe):
            self[row] = probe, cause
            return probe

        return register


def taken(response):
    assert response.status_code < 500
    if response.status_code >= 400:
        raise Refused(f"{response.status_code} {response.json()['detail']}")
    return response
