"""Background work: what plugs into the pipeline, what is scheduled, and the queues."""

CAMERA_SOURCES = {
    "push": "occupancy.cameras.push.PushSource",
    "snapshot": "occupancy.cameras.network.HttpCamera",
    "mjpeg": "occupancy.cameras.network.HttpCamera",
    "rtsp": "occupancy.cameras.network.RtspCamera",
    "video": "occupancy.cameras.video.UploadedVideo",
    "folder": "occupancy.cameras.folder.WatchedFolder",
    "replay": "occupancy.cameras.folder.ReplayedFolder",
    "simulator": "training.simulated_camera.SimulatedCamera",
}
SLOT_READER = "occupancy.vision.reading.SlotReader"
VEHICLE_READER = "occupancy.vision.vehicles.VehicleReader"
FRAME_OBSERVERS = [
    "occupancy.vehicles.pacing.observe",
    "occupancy.editor.proposing.sample",
    "occupancy.desk.observing.observe",
    "training.labels.collection.collect",
]
# Each with the seconds between its calls. Duties are quick; chores may take their time.
SCHEDULED_DUTIES = {
    "occupancy.pipeline.scheduling.queue_due_captures": 0.2,
    "occupancy.pipeline.troubles.notice_offline_cameras": 1,
    "occupancy.pipeline.states.expire_silent_cameras": 1,
    "occupancy.pipeline.clocks.forget_the_future": 5,
    "occupancy.desk.closures.reopen_due_slots": 1,
    "occupancy.notices.dispatch.dispatch_deliveries": 0.5,
    "training.jobs.dispatch.dispatch_jobs": 0.5,
}
SCHEDULED_CHORES = {
    "occupancy.alerts.limits.check_limits": 5,
    "occupancy.history.rollups.roll_up": 60,
    "training.labels.masking.mask_collected_frames": 1,
    "training.labels.uploads.discard_old_uploads": 60,
    "training.retention.enforce_retention": 60,
}

# Each queue, with the threads that one process gives it.
QUEUE_THREADS = {
    "capture": 4,
    "inference": 4,  # Even on fewer cores, since a frame also waits for the database.
    "vehicles": 1,
    "training": 2,
    "delivery": 4,
}
CELERY_TASK_ROUTES = {
    "occupancy.capture": {"queue": "capture"},
    "occupancy.analyse": {"queue": "inference"},
    "occupancy.survey": {"queue": "vehicles"},
    "occupancy.propose": {"queue": "vehicles"},
    "delivery.*": {"queue": "delivery"},
    "training.*": {"queue": "training"},
}
CELERY_TASK_IGNORE_RESULT = True
# A worker takes one task at a time anyway, and a limit would make it wait between them.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
