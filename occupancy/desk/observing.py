from occupancy.pipeline.analysis import AnalysedFrame


def observe(analysed: AnalysedFrame) -> None:
    pass
