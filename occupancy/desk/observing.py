"""Shows each frame to the corrections and audits that wait for it."""

from occupancy.desk.agenda import agenda_of
from occupancy.desk.audits import take_due_samples
from occupancy.desk.corrections import follow_scenes
from occupancy.pipeline.analysis import AnalysedFrame


def observe(analysed: AnalysedFrame) -> None:
    """A frame observer."""
    if not analysed.slots:
        return
    agenda = agenda_of(analysed.viewpoint, analysed.waiting["agenda"])
    now = analysed.received.received_at
    if agenda.corrected:
        follow_scenes(analysed, agenda.corrected)
    if agenda.sample_due_at and agenda.sample_due_at <= now:
        take_due_samples(analysed.viewpoint, now)
