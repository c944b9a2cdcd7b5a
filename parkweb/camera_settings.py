"""The settings that concern cameras."""

SOURCES = {
    "push": "occupancy.cameras.push.PushSource",
    "snapshot": "occupancy.cameras.network.HttpCamera",
    "mjpeg": "occupancy.cameras.network.HttpCamera",
    "rtsp": "occupancy.cameras.network.RtspCamera",
    "video": "occupancy.cameras.video.UploadedVideo",
    "folder": "occupancy.cameras.folder.WatchedFolder",
    "replay": "occupancy.cameras.folder.ReplayedFolder",
    "simulator": "training.simulated_camera.SimulatedCamera",
}
DUTIES = [
    "occupancy.pipeline.scheduling.queue_due_captures",
    "occupancy.pipeline.troubles.notice_offline_cameras",
    "training.labels.masking.mask_collected_frames",
]
