"""The settings that concern cameras."""

SOURCES = {
    "push": "occupancy.cameras.push.PushSource",
    "folder": "occupancy.cameras.folder.WatchedFolder",
    "replay": "occupancy.cameras.folder.ReplayedFolder",
    "simulator": "training.simulated_camera.SimulatedCamera",
}
DUTIES = ["occupancy.pipeline.scheduling.queue_due_captures"]
