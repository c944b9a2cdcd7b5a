"""Two lots with a real row of every kind, and six people to send requests that leave no trace."""

import hashlib
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.contrib.auth.models import User
from django.core.cache import caches
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.utils import timezone
from rest_framework.test import APIClient

from occupancy import access, editing
from occupancy.cameras.video import replace_video
from occupancy.desk import activity, audits
from occupancy.editor import proposing
from occupancy.editor.arranging import set_underlay
from occupancy.models import AppKey, Delivery, Listing, Lot, Role
from occupancy.notices.outbox import queue_test_email, queue_test_post
from occupancy.pipeline import realignment
from occupancy.vision.layout import parse_layout
from occupancy.vision.model_file import SHIPPED_MODEL
from tests.access.rules import PEOPLE, PHRASE, SQUARE, Form
from tests.cameras.test_video import video
from tests.support import lot as scene
from training import versions
from training.labels.correcting import correct_slot
from training.labels.importing import overlay_key
from training.labels.uploads import receive_upload
from training.models import Status, TrainingRun

CSRF_TOKEN = "x" * 32
_video = cache(video)


class Keys(dict):
    """Notes which of them a rule uses."""

    folder = ""

    def __init__(self, *keys):
        super().__init__(*keys)
        self.used = set()

    def __getitem__(self, name):
        self.used.add(name)
        return super().__getitem__(name)

    @property
    def video(self):
        return _video()


def person(name, lot=None, role=None):
    email = f"{name}@people.test"
    user = User.objects.create_user(name, email, PHRASE, is_superuser=name == "site_admin")
    if role:
        lot.memberships.create(user=user, role=role)
    return user


def client_for(user, by="session"):
    """As a browser, it must send its CSRF token."""
    client = APIClient(enforce_csrf_checks=True)
    if user and by == "token":
        token, digest = access.new_token("pwu")
        user.api_tokens.create(name="script", digest=digest, last_used_at=timezone.now())
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    elif by == "session":
        client.cookies[settings.CSRF_COOKIE_NAME] = CSRF_TOKEN
        client.defaults["HTTP_X_CSRFTOKEN"] = CSRF_TOKEN
        if user:
            client.force_login(user)
    return client


def furnish(installed, name):
    """Gives the lot a row of every kind, with `name` wherever one fits, and returns their keys."""
    lot, viewpoint, now = installed.lot, installed.viewpoint, timezone.now()
    author = person(f"{lot.slug}-author", lot, Role.ADMIN)
    Lot.objects.filter(pk=lot.pk).update(name=name, is_public=True)
    Listing.objects.create(lot=lot, latitude=1, longitude=1, address=name, price=name)
    layout = scene.layout() | {"no_parking": [SQUARE]}
    layout["slots"][-1]["id"] = name[:40]
    editing.apply_layout(viewpoint, parse_layout(layout))
    for rows in (lot.cameras, lot.levels, installed.camera.viewpoints):
        rows.update(name=name[:60])
    installed.show(scene.frame())
    installed.viewpoint.refresh_from_db()
    level, slot, frame = lot.first_level(), installed.slot("A1"), lot.training_frames.get()
    lot.training_frames.update(name=f"{name}.jpg")
    set_underlay(level, scene.frame(("A2",)))
    picture = ContentFile(scene.frame(("A3",)))
    alert = lot.alerts.create(
        kind="outside",
        camera=installed.camera,
        opened_at=now,
        picture_key=default_storage.save(f"{lot.storage_folder}/alerts/a.jpg", picture),
    )
    audit = audits.start_audit(lot, 1, timedelta(), author, timezone.now())
    correct_slot(slot, "free", author, timezone.now())
    activity.record(lot, author.username, name, name, now)
    player = editing.add_camera(lot, name=name, source="video")
    replace_video(player, SimpleUploadedFile("a.mp4", _video()))
    webhook = lot.webhooks.create(url=f"https://{lot.slug}.test/")
    delivery = queue_test_post(webhook)
    queue_test_email(author)
    Delivery.objects.update(status="failed", finished_at=now)
    invitation = lot.invitations.create(
        role=Role.VIEWER, digest=lot.slug, invited_by=author, expires_at=now + timedelta(1)
    )
    proposing.start_search(viewpoint)
    return {
        **_training_keys(lot, author, name),
        "slug": lot.slug,
        "level": level.pk,
        "slot": slot.pk,
        "alert": alert.pk,
        "camera": installed.camera.pk,
        "video_camera": player.pk,
        "viewpoint": viewpoint.pk,
        "frame": frame.pk,
        "label": frame.labels.last().pk,
        "invitation": invitation.pk,
        "audit": audit.pk,
        "sample": audit.samples.get().pk,
        "webhook": webhook.pk,
        "delivery": delivery.pk,
        "empty_level": lot.levels.create(name="Roof", position=1).pk,
        "member": author.memberships.get().pk,
        "proposal": realignment.propose(viewpoint).token,
    }


def _training_keys(lot, author, name):
    upload = receive_upload(lot, author, [SimpleUploadedFile("a.csv", name.encode())], None)
    type(upload).objects.update(status=Status.DONE)
    default_storage.save(overlay_key(upload, 0), ContentFile(scene.frame(("A4",))))
    model = SHIPPED_MODEL.read_bytes()
    version = lot.model_versions.create(
        number=lot.pk,
        run=TrainingRun.objects.create(lot=lot, status=Status.DONE),
        storage_key=default_storage.save(f"{lot.storage_folder}/models/a.pwm", ContentFile(model)),
        digest=hashlib.sha256(model).hexdigest(),
    )
    versions.promote(lot.pk, version)
    run = TrainingRun.objects.create(lot=lot)
    return {"upload": upload.pk, "run": run.pk, "version": version.number}


class World:
    def __init__(self, main, other, folder):
        self.main, self.other = main, other
        self.folder = scene.write_files(folder, {"a.jpg": scene.frame()})
        self.keys, self.strays = furnish(main, "North"), furnish(other, "Other place")
        self.people = {
            "anonymous": None,
            "outsider": person("outsider", other.lot, Role.ADMIN),
            **{role.label: person(role.label, main.lot, role) for role in Role},
            "site_admin": person("site_admin"),
        }
        self.keys |= {"user": person("spare").pk, "app": AppKey.objects.create(name="App").pk}
        self.clients = {
            (who, by): client_for(self.people[who], by)
            for who in PEOPLE
            for by in ("session", "token")
        }
        self._tokens = {w: u.api_tokens.get().pk for w, u in self.people.items() if u}
        stored = settings.MEDIA_ROOT.rglob("*")
        self.files = {path: path.read_bytes() for path in stored if path.is_file()}

    def request_for(self, rule, who="admin", **replaced):
        """The address, the body, and the names of the keys in the path and of all that are used."""
        keys = Keys(self.keys | {"own_token": self._tokens.get(who, 1)} | replaced)
        keys.folder = str(self.folder)
        rule.path.partition("?")[0].format_map(keys)
        in_path = set(keys.used)
        body = rule.body(keys) if callable(rule.body) else rule.body
        return rule.path.format_map(keys), body, in_path, keys.used

    def send(self, rule, who, by="session", headers=None, **replaced):
        """The response's `writes` are the statements that changed rows. Call it while `undone`."""
        url, body, *_ = self.request_for(rule, who, **replaced)
        if str(rule).endswith("POST /api/v1/manage/lots/{slug}/runs/"):
            TrainingRun.objects.update(status=Status.DONE)  # A lot has one run at a time.
        client, writes = self.clients[who, by], []
        cookies = client.cookies.copy()

        def note(execute, sql, *arguments):
            writes.extend([sql] * sql.startswith(("INSERT", "UPDATE", "DELETE")))
            return execute(sql, *arguments)

        with connection.execute_wrapper(note):
            response = call(client, rule.method, url, body, headers=headers)
        client.cookies, response.writes = type(client.cookies)(cookies), writes
        return response

    @contextmanager
    def undone(self):
        """Puts back the rows, the files and the cache."""
        held = [vars(caches["default"])[name] for name in ("_cache", "_expire_info")]
        before = [dict(each) for each in held]
        with transaction.atomic():
            yield
            transaction.set_rollback(True)
        for each, items in zip(held, before, strict=True):
            each.clear()
            each.update(items)
        for path in (path for path in self.files if not path.exists()):
            scene.write_files(path.parent, {path.name: self.files[path]})


def call(client, method, url, body=None, **options):
    """The response's `data` is its body, streamed or not."""
    if isinstance(body, Form):
        body = {k: SimpleUploadedFile(*v) if isinstance(v, tuple) else v for k, v in body.items()}
        options["format"] = "multipart"
    elif isinstance(body, bytes):
        options.setdefault("content_type", "image/jpeg")
    elif body is not None:
        options["format"] = "json"
    response = getattr(client, method.lower())(url, body, **options)
    response.data = response.getvalue()
    return response
