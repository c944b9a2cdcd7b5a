import re
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from django.contrib.auth.models import User
from django.utils import timezone

from occupancy.alerts.inbox import close_camera_alerts, raise_camera_alert
from occupancy.alerts.limits import check_limits
from occupancy.fetching import connections
from occupancy.models import Alert, Camera, Delivery, Lot, Notice, Role
from occupancy.notices import attempts, mail, outbox
from occupancy.pipeline.troubles import note_frame, notice_offline_cameras
from tests.notices.conftest import NOTIFICATIONS, use_mail_server
from tests.notices.readings import read
from tests.support.platform import Installed
from tests.support.receivers import HANG, mail_receiver

NIGHTS = [{"days": list(range(7)), "start": "22:00", "end": "07:00"}]
# The evening before Berlin's clocks go forward, at 23:00.
EVENING = datetime(2099, 3, 28, 22, tzinfo=UTC)


def raise_one(installed, kind="camera_moved", at=None):
    return raise_camera_alert(installed.camera, kind, at or installed.start, "It has moved.")


def queue_email(address, subject, body):
    outbox.queue_email(address, subject, body, outbox.INVITATION, None)


def subjects(mailbox):
    return [message["Subject"] for message in mailbox.messages]


def test_each_member_gets_the_lots_and_kinds_that_they_chose(
    installed, client_of, subscribe, mailbox, deliver
):
    subscribe("manager")
    subscribe("viewer", kinds=["overstay"])
    subscribe("admin", lots=[])
    subscribe("outsider")
    subscribe("site_admin", lots=["main"], kinds=["camera_moved"])
    invited = User.objects.create(username="invited", email="invited@people.test")
    installed.lot.memberships.create(user=invited, role=Role.MANAGER)
    raise_one(Installed("other"))
    raise_one(installed)
    deliver(30, 300)
    assert sorted(mailbox.recipients) == ["manager@people.test", "site_admin@people.test"]
    assert subjects(mailbox) == ["Main: Camera moved (Gate)"] * 2
    assert "https://parking.test/lots/main/alerts/" in mailbox.messages[0].get_content()
    assert not Notice.objects.exists()
    (logged,) = client_of("manager").get(f"{NOTIFICATIONS}emails/?all").json()["results"]
    assert (logged["status"], logged["subject"]) == ("delivered", subjects(mailbox)[0])
    assert client_of("site_admin").get(f"{NOTIFICATIONS}emails/?all").json()["count"] == 2


def test_a_new_address_gets_nothing_but_its_link_until_its_owner_opens_that(
    installed, client_of, mailbox, deliver
):
    def save(who="manager", **fields):
        return client_of(who).patch(NOTIFICATIONS, fields, "json")

    def link_for(address, second=0):
        assert save(email=address).json()["unconfirmed_email"] == address
        deliver(second)
        return re.search(r"https://parking.test/notifications/\?confirmation=(\w+)", last_text())[1]

    def last_text():
        return mailbox.messages[-1].get_content()

    mistyped, code = link_for("km@people.test"), link_for("kim@people.test")
    raise_one(installed)
    assert client_of("manager").post(f"{NOTIFICATIONS}test/").status_code == 409
    deliver(30)
    assert subjects(mailbox) == ["Confirm your address for Parkweb"] * 2
    assert code not in client_of("manager").get(f"{NOTIFICATIONS}emails/").text
    assert save(confirmation=mistyped).status_code == 400
    assert save("viewer", confirmation=code).status_code == 400
    for _ in range(2):
        saved = save(confirmation=code).json()
        assert (saved["email"], saved["unconfirmed_email"]) == ("kim@people.test", "")

    withdrawn = link_for("lee@people.test", 60)
    raise_one(installed, "camera_frozen")
    deliver(300)
    assert (mailbox.recipients[-1], "frozen" in last_text()) == ("kim@people.test", True)
    save(email="kim@people.test")
    assert save(confirmation=withdrawn).status_code == 400
    expired = link_for("lee@people.test", 330)
    assert [save(email="lee@people.test").status_code for _ in range(2)] == [200, 429]
    Delivery.objects.update(created_at=timezone.now() - timedelta(days=7))
    assert save(confirmation=expired).status_code == 400


def test_quiet_hours_hold_emails_and_then_send_one(installed, subscribe, mailbox, deliver):
    subscribe(time_zone="Europe/Berlin", quiet_hours=NIGHTS)
    raise_one(installed, at=EVENING)
    raise_one(installed, "camera_frozen", EVENING + timedelta(hours=1))
    close_camera_alerts(installed.camera, ["camera_frozen"], EVENING + timedelta(hours=2))
    seven = EVENING + timedelta(hours=7)
    deliver(EVENING + timedelta(minutes=1), seven - timedelta(seconds=1))
    assert mailbox.messages == []
    deliver(seven)
    assert subjects(mailbox) == ["Main: 2 alerts"]
    assert "Camera frozen (Gate), ended Sun 29 Mar 00:00" in mailbox.messages[0].get_content()


def test_a_digest_goes_once_a_day_when_there_is_news(installed, subscribe, mailbox, deliver):
    subscribe(pace="digest", digest_at="02:30", time_zone="Europe/Berlin")  # A skipped time.
    raise_one(installed, at=EVENING)
    sent = []
    for hour in range(1, 76):
        if hour == 5:
            raise_one(installed, "camera_frozen", EVENING + timedelta(hours=hour))
        deliver(EVENING + timedelta(hours=hour))
        sent += [hour] * (len(mailbox.messages) - len(sent))
    assert sent == [4, 27]


def test_followed_state_changes_go_at_most_once_a_minute(installed, subscribe, mailbox, deliver):
    Lot.objects.update(debounce_s=0)
    read(installed, [], 0)
    subscribe(followed_lots=["main"])
    subscribe("viewer")
    for step, second in enumerate(range(10, 60, 10)):
        read(installed, ["A1"] if step % 2 == 0 else [], second)
        deliver(installed.at(second + 5))
    deliver(installed.at(75))
    assert subjects(mailbox) == ["Main: slots changed"] * 2
    assert [each.get_content().count("A1 ") for each in mailbox.messages] == [1, 4]


@pytest.mark.parametrize("is_retry", [False, True])
def test_a_person_removed_from_a_lot_gets_nothing_more_of_it(
    installed, subscribe, mailbox, deliver, is_retry
):
    subscribe("manager"), subscribe("viewer")
    other = Installed("other")
    other.lot.memberships.create(user=User.objects.get(username="viewer"), role=Role.VIEWER)
    raise_one(installed), raise_one(other)
    if is_retry:
        mailbox.answers = ["451 Later"] * 2
        deliver(30)
        assert len(mailbox.offered) == 2
    installed.lot.memberships.all().delete()
    deliver(300)
    assert mailbox.recipients == ["viewer@people.test"]
    assert "main" not in mailbox.messages[0].as_string().lower()


def test_a_site_going_down_sends_one_message(installed, subscribe, mailbox, deliver):
    subscribe()
    cameras = [installed.camera, *(installed.add_camera(f"C{n}", interval_s=n) for n in (10, 60))]
    installed.add_camera("Not set up yet")

    def run(seconds, alive):
        for second in seconds:
            for camera in alive:
                camera.refresh_from_db()
                note_frame(camera, installed.at(second))
                read(installed, [], second, camera=camera)
            notice_offline_cameras(installed.at(second))
            check_limits(installed.at(second))
            deliver(installed.at(second))

    run([0], cameras)
    run(range(30, 400, 30), [])
    assert subjects(mailbox) == ["Main: Site down"]
    assert "All 3 cameras are offline" in mailbox.messages[0].get_content()
    run(range(420, 700, 30), cameras[:2])
    assert list(Alert.objects.ongoing().values_list("camera__name", flat=True)) == ["C60"]
    assert len(mailbox.messages) == 1
    run([720, 750, 780], cameras[:2])
    run(range(810, 930, 30), cameras[:1])
    assert subjects(mailbox)[1:] == ["Main: Camera offline (C60)", "Main: Camera offline (C10)"]
    assert not Notice.objects.exists()


@pytest.mark.parametrize(
    "name",
    [
        "A\r\nBcc: spy@people.test\r\n\r\n<b>{{x}}",
        "=?utf-8?q?=0ABcc:_spy?=",
        "Süd 駐車場 " * 9 + ".",
    ],
)
def test_names_stay_text(installed, subscribe, mailbox, deliver, name):
    subscribe()
    Lot.objects.update(name=name), Camera.objects.update(name=name)
    raise_one(installed)
    deliver(30)
    (message,), shown = mailbox.messages, " ".join(name.split())
    assert message["Subject"] == f"{shown}: Camera moved ({shown})"
    assert message.get_content().splitlines()[0] == shown
    assert (message["Bcc"], message.get_content_type()) == (None, "text/plain")
    assert mailbox.recipients == ["manager@people.test"]


def test_an_email_keeps_its_id_over_retries_and_loses_its_body_after(mailbox, deliver, monkeypatch):
    queue_email("kim@people.test", "Join", "A secret link\n.\nmore")
    mailbox.answers = [HANG, "451 Later"]
    with monkeypatch.context() as patched:
        patched.setattr(attempts, "DEADLINE_S", 2)
        deliver(timezone.now())
    deliver(10, 60)
    delivery = Delivery.objects.get()
    assert [attempt["outcome"] for attempt in delivery.log] == [
        "The mail server did not finish within 2 seconds",
        "The mail server answered 451: Later",
        "The mail server took it",
    ]
    assert len({message["Message-ID"] for message in mailbox.offered}) == 1
    assert mailbox.messages[0].get_content().split() == ["A", "secret", "link", ".", "more"]
    assert delivery.body == ""


def test_addresses_beyond_ascii_are_encoded(mailbox, deliver, settings):
    settings.DEFAULT_FROM_EMAIL = "Parkhaus Süd <park@süd.test>"
    queue_email("kim@köln.test", "Join", "Text")
    deliver()
    assert mailbox.recipients == ["kim@xn--kln-sna.test"]
    assert mailbox.messages[0]["From"] == "Parkhaus Süd <park@xn--sd-xka.test>"


def test_bad_recipients_fail_alone(mailbox, deliver):
    mailbox.unknown = {"gone@people.test"}
    for address in ("gone@people.test", "a@b.test\r\nRCPT TO:<c@d.test>", "kim@people.test"):
        queue_email(address, "Join", "Text")
    deliver()
    assert list(Delivery.objects.order_by("pk").values_list("status", "outcome")) == [
        ("failed", "The mail server answered 550: No such person"),
        ("failed", "That is not an email address"),
        ("delivered", "The mail server took it"),
    ]


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("how", ["tls_context", "ssl_context"])
def test_the_password_goes_only_over_trusted_tls(settings, deliver, certificate, monkeypatch, how):
    tls, logins = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    tls.load_cert_chain(*certificate)

    def check(server, session, envelope, mechanism, login):
        logins.append(tuple(login))
        return AuthResult(success=True)

    with mail_receiver(**{how: tls}, authenticator=check, auth_require_tls=False) as server:
        use_mail_server(settings, server)
        settings.SMTP_SECURITY = "starttls" if how == "tls_context" else "tls"
        settings.SMTP_USER, settings.SMTP_PASSWORD = "user", "p@ss#"
        queue_email("kim@people.test", "Join", "Text")
        deliver()
        assert ("certificate" in Delivery.objects.get().outcome, logins) == (True, [])
        trusting = connections.tls_context(verify=False)
        for module in (connections, mail):
            monkeypatch.setattr(module, "tls_context", lambda verify: trusting)
        deliver(30)
    assert (logins, server.recipients) == ([(b"user", b"p@ss#")], ["kim@people.test"])


def test_without_a_mail_server_nothing_is_queued(installed, admin, subscribe, settings):
    manager = subscribe()
    settings.SMTP_HOST = ""
    raise_one(installed)
    body = {"role": "viewer", "email": "kim@people.test"}
    assert not admin.post(f"{installed.api}/invitations/", body, "json").json()["is_emailed"]
    assert "PARKWEB_SMTP_HOST" in manager.post(f"{NOTIFICATIONS}test/").json()["detail"]
    assert not (Notice.objects.exists() or Delivery.objects.exists())
