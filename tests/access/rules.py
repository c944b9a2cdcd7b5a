"""Who may do what, for every route, socket and stored file. A new one needs a line here.

A name in braces, or read from `keys`, is a real row's key. Each is also tried with another lot's.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tests.support import lot

# Each may do all that those before may. The outsider is an admin of another lot.
PEOPLE = ("anonymous", "outsider", "viewer", "manager", "admin", "site_admin")
METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
MANAGE = "/api/v1/manage/"
LOT = MANAGE + "lots/{slug}/"
PHRASE = "three word phrase"


class Form(dict):
    """Sent as multipart. Tuples are files: a name and the content."""


@dataclass(frozen=True)
class Rule:
    least: str
    method: str
    path: str
    body: Callable[[dict], object] | dict | bytes | None = None
    skips_strays: bool = False
    """Another lot's key in the body is passed over like a deleted row's, and not refused."""

    def __str__(self):
        return f"{self.method} {self.path}"


def rules(least, methods, *paths, below=LOT, **options):
    return [Rule(least, m, below + path, **options) for m in methods.split() for path in paths]


def _drawing(keys):
    slot = {"key": keys["slot"], "id": "A1", "polygon": SQUARE}
    changed = slot | {"id": "N", "level": keys["level"]}
    return {"base": {"slots": [slot]}, "draft": {"slots": [changed]}, "on_conflict": "mine"}


def _new_drawn_slot(keys):
    slot = {"id": "N", "level": keys["level"], "polygon": SQUARE}
    return {"base": {}, "draft": {"slots": [slot]}}


def _placed_slot(keys):
    return {"slots": [{"key": keys["slot"], "before": None, "outline": SQUARE}]}


def _placed_camera(keys):
    return {"cameras": [{"viewpoint": keys["viewpoint"], "x": 0, "y": 0, "heading_deg": 0}]}


def _zone_hours(keys):
    return {"zones": [{"viewpoint": keys["viewpoint"], "index": 0, "schedule": None}]}


def _replayed(keys):
    return {"name": "N", "source": "replay", "config": {"path": keys.folder}}


def _erasure(keys):
    return {"camera": keys["camera"], "since": None, "until": None}


SQUARE = [[0.1, 0.1], [0.2, 0.1], [0.2, 0.2], [0.1, 0.2]]
NAMED, WEBHOOK = {"name": "N"}, {"url": "https://hooks.test/"}
LAYOUT_FILE = ("layout.json", b'{"slots": [{"id": "A", "polygon": [[0, 0], [1, 0], [1, 1]]}]}')
VIEW, SAMPLE = "viewpoints/{viewpoint}/", "audits/{audit}/samples/{sample}/"
REPORTS = ("dwell", "heat-map", "occupancy", "replay", "slots")

IN_A_LOT = [
    *rules("viewer", "GET", "", "map/", "listing/", "limits/", "vehicles/", "parking-settings/"),
    *rules("viewer", "GET", "levels/", "levels/{level}/", "levels/{level}/underlay/"),
    *rules("viewer", "GET", "slots/", "cameras/", "cameras/{camera}/", "viewpoints/"),
    *rules("viewer", "GET", "", "changes/", "crop/", "timeline/", below=LOT + "slots/{slot}/"),
    *rules("viewer", "GET", "", "frame/", "layout/", "layout/export/", below=LOT + VIEW),
    *rules("viewer", "GET", "alerts/?camera={camera}", "alerts/{alert}/"),
    *rules("viewer", "GET", "alerts/{alert}/picture/", "history/export/?report=slots"),
    *rules("viewer", "GET", *(f"history/{report}/" for report in REPORTS)),
    #
    *rules(
        "manager", "POST", "acknowledge/", "dismiss/", "restore/", below=LOT + "alerts/{alert}/"
    ),
    *rules("manager", "POST", "slots/close/", "slots/reopen/", body={"slots": ["A2"]}),
    *rules("manager", "PATCH", "slots/{slot}/", body={"is_closed": True}),
    *rules("manager", "PUT", "slots/{slot}/correction/", body={"corrected_to": "occupied"}),
    *rules("manager", "DELETE", "slots/{slot}/correction/"),
    *rules("manager", "GET", "audits/", "audits/{audit}/", "audits/{audit}/samples/"),
    *rules("manager", "POST", "audits/", body={"size": 1, "hours": 0}),
    *rules("manager", "GET", SAMPLE + "picture/"),
    *rules("manager", "PUT", SAMPLE + "answer/", body={"answer": "free"}),
    #
    *rules("admin", "PUT PATCH", "", body={"slug": "renamed", "name": "N"}),
    *rules("admin", "PATCH", "listing/", body={"price": "Free"}),
    *rules("admin", "PATCH", "limits/", body=_zone_hours),
    *rules("admin", "PATCH", "parking-settings/", body={"grace_s": 5}),
    *rules("admin", "POST", "levels/", "cameras/", body=NAMED),
    *rules("admin", "PUT PATCH", "levels/{level}/", "cameras/{camera}/", body=NAMED),
    *rules("admin", "DELETE", "levels/{empty_level}/", "cameras/{camera}/", "slots/{slot}/", VIEW),
    *rules("admin", "PATCH", "levels/{level}/plan/", body=_placed_camera),
    *rules("admin", "PATCH", "levels/{level}/plan/", body=_placed_slot, skips_strays=True),
    *rules("admin", "PUT", "levels/{level}/underlay/", body=lambda keys: lot.frame()),
    *rules("admin", "DELETE", "levels/{level}/plan/", "levels/{level}/underlay/"),
    *rules("admin", "POST", "slots/", body=lambda keys: {"id": "N", "level": keys["level"]}),
    *rules("admin", "PUT PATCH", "slots/{slot}/", body=lambda k: {"id": "N", "level": k["level"]}),
    *rules("admin", "POST", "cameras/{camera}/token/", VIEW + "realignment/", VIEW + "proposals/"),
    *rules("admin", "POST", "viewpoints/", body=lambda keys: {"camera": keys["camera"]}),
    *rules("admin", "PUT PATCH", VIEW, body=lambda keys: {"camera": keys["camera"]}),
    *rules("admin", "GET", "calibration/", "drawing/", "proposals/", below=LOT + VIEW),
    *rules("admin", "PUT", VIEW + "layout/?level={level}", body={"slots": []}),
    *rules("admin", "POST", VIEW + "layout/convert/", body=Form(files=LAYOUT_FILE)),
    *rules("admin", "PUT", VIEW + "calibration/", body={"slot_width_m": 2}),
    *rules("admin", "PATCH", VIEW + "drawing/", body=_drawing),
    *rules("admin", "PATCH", VIEW + "drawing/", body=_new_drawn_slot),
    *rules("admin", "POST", VIEW + "preview/", body={"slots": [SQUARE]}),
    *rules("admin", "POST", VIEW + "realignment/accept/", body=lambda k: {"token": k["proposal"]}),
    *rules("admin", "GET", "members/", "invitations/", "activity/", "retention/"),
    *rules("admin", "POST", "members/", body={"username": "spare", "role": "viewer"}),
    *rules("admin", "PUT PATCH", "members/{member}/", body={"username": "spare", "role": "admin"}),
    *rules("admin", "POST", "invitations/", body={"role": "viewer"}),
    *rules("admin", "DELETE", "members/{member}/", "invitations/{invitation}/", "audits/{audit}/"),
    *rules("admin", "PATCH", "retention/", body={"frames_days": 1}),
    *rules("admin", "POST", "erasure/", "erasure/count/", body=_erasure),
    *rules("admin", "GET", "webhooks/", "deliveries/?webhook={webhook}", "deliveries/{delivery}/"),
    *rules("admin", "POST", "webhooks/", body=WEBHOOK),
    *rules("admin", "GET PATCH DELETE", "webhooks/{webhook}/"),
    *rules("admin", "POST", "secret/", "test/", below=LOT + "webhooks/{webhook}/"),
    *rules("admin", "POST", "deliveries/{delivery}/retry/"),
    *rules("admin", "GET", "", "export/", "summary/", "to-check/", below=LOT + "labels/"),
    *rules("admin", "GET", "labels/{label}/", "labels/{label}/crop/"),
    *rules("admin", "PUT", "labels/budget/", body={"budget_mb": 1}),
    *rules(
        *("admin", "POST", "labels/answers/"),
        body=lambda keys: {"answers": [{"key": keys["label"], "answer": "free"}]},
        skips_strays=True,
    ),
    *rules("admin", "GET", "training-frames/", "training-frames/{frame}/image/"),
    *rules("admin", "GET DELETE", "training-frames/{frame}/", "imports/{upload}/"),
    *rules("admin", "PUT PATCH", "training-frames/{frame}/", body={"conditions": []}),
    *rules("admin", "GET", "imports/", "imports/{upload}/overlays/0/"),
    *rules(
        *("admin", "POST", "imports/"),
        body=lambda keys: Form(files=LAYOUT_FILE, viewpoint=keys["viewpoint"]),
    ),
    *rules("admin", "POST", "imports/{upload}/confirm/", "runs/{run}/cancel/"),
    *rules("admin", "GET", "runs/", "runs/methods/", "runs/{run}/", "models/"),
    *rules("admin", "POST", "runs/"),
    *rules("admin", "GET", "models/{version}/file/", "models/why/?label={label}&version={version}"),
    *rules(
        "admin", "POST", "{version}/promote/", "roll-back/", "use-shipped/", below=LOT + "models/"
    ),
    #
    *rules("site_admin", "DELETE", ""),
    *rules("site_admin", "POST", "cameras/", body=_replayed),
    *rules("site_admin", "PUT PATCH", "cameras/{camera}/", body=_replayed),
    *rules(
        "site_admin", "POST", "cameras/test/", body=lambda k: _replayed(k) | {"camera": k["camera"]}
    ),
    *rules(
        *("site_admin", "POST", "cameras/{video_camera}/video/"),
        body=lambda keys: Form(file=("a.mp4", keys.video)),
    ),
]


def _managing(least, methods, *paths, **options):
    return rules(least, methods, *paths, below=MANAGE, **options)


ACCOUNT = {"username": "kim", "password": PHRASE}
ON_THE_SITE = [
    *_managing("outsider", "GET", "lots/", "notifications/", "notifications/emails/?all"),
    *_managing("outsider", "GET", "tokens/"),
    *_managing("outsider", "POST", "tokens/", "notifications/test/", body=NAMED),
    *_managing("outsider", "DELETE", "tokens/{own_token}/"),
    *_managing(
        "outsider", "PUT", "password/", body={"old_password": PHRASE, "new_password": PHRASE}
    ),
    *_managing("outsider", "PATCH", "notifications/", body={"pace": "off"}),
    *_managing("site_admin", "GET", "users/", "apps/", "status/"),
    *_managing("site_admin", "POST", "lots/", body={"slug": "new", "name": "N"}),
    *_managing("site_admin", "POST", "users/", body=ACCOUNT),
    *_managing("site_admin", "PUT PATCH", "users/{user}/", body=ACCOUNT),
    *_managing("site_admin", "POST", "apps/", body=NAMED),
    *_managing("site_admin", "PUT PATCH DELETE", "apps/{app}/", body=NAMED),
]
RULES = IN_A_LOT + ON_THE_SITE

# Anyone may GET these for a public lot. For a private one they tell nobody anything.
PUBLIC = [
    *(f"/api/v1/{path}/" for path in ("lots", "availability", "feeds/fiware/{slug}")),
    *(f"/api/v1/feeds/{feed}/" for feed in ("geojson", "parkapi", "fiware")),
    *(f"/api/v1/lots/{{slug}}/{p}" for p in ("", "availability/", "slots/", "plan/", "forecast/")),
    *("/p/{slug}/", "/p/{slug}/sign/"),
]
# Anyone may GET these, and they say nothing of any lot.
OPEN = ["/livez", "/healthz", "/readyz", "/api/docs/", "/api/schema/", "/accounts/login/"]
# By route: its methods, and the test in test_routes.py of the secret or the form that guards it.
GUARDED_OTHERWISE = {
    "/api/v1/frames/": ("POST", "test_only_a_cameras_token_sends_its_frames"),
    "/metrics": ("GET", "test_only_the_metrics_token_reads_metrics"),
    "/accounts/login/": ("POST PUT", "test_forms_need_their_csrf_token"),
    "/accounts/logout/": ("POST", "test_forms_need_their_csrf_token"),
    "/accounts/setup/guess/": ("GET", "test_a_link_needs_its_secret"),
    "/accounts/invitation/guess/": ("GET", "test_a_link_needs_its_secret"),
    "/lots/main/": ("GET", "test_the_dashboard_needs_a_session_and_holds_nothing_of_a_lot"),
    "/api/v1/nothing/": ("GET", "test_no_address_reaches_the_files_themselves"),
}

# By socket route: the least that may watch a private lot. None is nobody.
SOCKETS = {"ws/lots/<slug:slug>/": "viewer", "": None}
# By type of message: the least that is sent it, even on a public lot.
MESSAGES = {
    **dict.fromkeys(("snapshot", "update"), "anonymous"),
    **dict.fromkeys(("frame", "alert", "vehicles", "calibration"), "viewer"),
    "job": "admin",
}

_TALLIES = ("closing", "by_quarter", "by_slot", "by_slot_and_quarter")
# By each column that holds or names a file: the one route that gives it whole, if any.
FILES = {
    "Alert.picture_key": "alerts/{alert}/picture/",
    "AuditSample.jpeg": SAMPLE + "picture/",
    "Camera.video_key": None,
    **dict.fromkeys(f"DayRollup.{name}" for name in _TALLIES),
    "DiscardedFile.storage_key": None,
    "Label.signature": None,
    "LabelImport.storage_folder": "imports/{upload}/overlays/0/",
    "Level.underlay_key": "levels/{level}/underlay/",
    "Lot.model_key": "models/{version}/file/",
    "ModelVersion.storage_key": "models/{version}/file/",
    "ReferenceFrame.jpeg": None,
    "ReferenceFrame.recent_jpeg": None,
    "TrainingFrame.storage_key": "training-frames/{frame}/image/",
}
