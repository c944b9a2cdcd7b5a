from occupancy.vision.graph import Graph

__all__ = ["Graph"]
