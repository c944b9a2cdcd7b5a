import ssl
from datetime import timedelta
from ipaddress import ip_network
from threading import Event

import pytest
from django.db import transaction
from django.utils import timezone
from standardwebhooks import WebhookVerificationError

from occupancy.alerts.inbox import close_camera_alerts, raise_camera_alert
from occupancy.models import Alert, Delivery, Outlet, Webhook
from occupancy.notices import attempts, outbox, tasks
from occupancy.notices.dispatch import dispatch_deliveries
from occupancy.notices.sending import LEASE, Drain
from occupancy.pipeline.changes import Change
from tests.notices.readings import read
from tests.support.platform import Installed
from tests.support.processes import eventually
from tests.support.receivers import FLOOD, HANG, TRICKLE, web_receiver

DAY = 24 * 3600
PRIVATE = [
    *("127.0.0.1", "10.0.0.7", "172.16.0.7", "192.168.1.7", "100.64.0.7", "192.0.0.8"),
    *("::1", "fd12::7", "fec0::7", "::ffff:10.0.0.7", "64:ff9b::10.0.0.7", "2002:a00:7::1"),
]


def raise_one(installed, kind="camera_moved"):
    return raise_camera_alert(installed.camera, kind, installed.start)


def test_an_alerts_life_arrives_signed_and_in_order(
    installed, admin, add_webhook, receiver, deliver
):
    secret = add_webhook()["secret"]
    raise_one(Installed("other"))
    read(installed, ["A1"], 0)
    url = f"{installed.api}/alerts/{raise_one(installed).pk}/"
    for verb in ("acknowledge", "acknowledge", "dismiss", "restore"):
        admin.post(f"{url}{verb}/")
    close_camera_alerts(installed.camera, ["camera_moved"], installed.at(1))
    deliver(0, 60)
    payloads = [post.verified(secret) for post in receiver.posts]
    assert [each["type"] for each in payloads] == [
        f"alert.{step}" for step in ("opened", "acknowledged", "dismissed", "restored", "closed")
    ]
    assert payloads[-1]["data"] == {"lot": "main", "alert": admin.get(url).json()}
    log = admin.get(f"{installed.api}/deliveries/?status=delivered").json()["results"]
    assert [each["webhook_id"] for each in log[::-1]] == [post.id for post in receiver.posts]


def test_state_changes_carry_the_sockets_number(installed, add_webhook, receiver, deliver):
    read(installed, [], 0)
    secret = add_webhook(sends_alerts=False, sends_changes=True)["secret"]
    raise_one(installed)
    for second in (30, 60):
        read(installed, ["A2"], second)
    deliver()
    installed.lot.refresh_from_db()
    (post,) = receiver.posts
    change = {"id": "A2", "key": installed.slot("A2").pk, "state": "occupied", "before": "free"}
    assert post.verified(secret)["data"] == {
        "lot": "main",
        "seq": installed.lot.seq,
        "slots": [change | {"cause": "reading"}],
    }


@pytest.mark.parametrize("mail_server", ["", "mail.test"])
def test_a_change_costs_one_query_when_nobody_listens(
    installed, settings, django_assert_num_queries, mail_server
):
    settings.SMTP_HOST = mail_server
    with django_assert_num_queries(1):
        outbox.note_changes(
            installed.lot, [Change(1, "A1", "free", "closed", "edit")], installed.start
        )


def test_an_alert_and_its_deliveries_stand_or_fall_together(installed, add_webhook, monkeypatch):
    add_webhook(sends_changes=True)
    with transaction.atomic():
        raise_one(installed)
        read(installed, ["A1"], 0)
        assert Delivery.objects.count() == 2
        transaction.set_rollback(True)
    assert not Delivery.objects.exists()
    standing = raise_one(installed, "camera_frozen")
    monkeypatch.setattr(outbox, "_payload", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        raise_one(installed)
    with pytest.raises(ZeroDivisionError):
        close_camera_alerts(installed.camera, [standing.kind], installed.at(1))
    assert list(Alert.objects.values_list("pk", "closed_at")) == [(standing.pk, None)]


def test_retries_keep_their_id_stretch_to_a_day_and_can_be_asked_for(
    installed, admin, add_webhook, receiver, deliver
):
    secret, receiver.usual = add_webhook()["secret"], 500
    raise_one(installed)
    now, waits = timezone.now(), []
    deliver(now)
    while not (delivery := Delivery.objects.get()).finished_at:
        waits.append((delivery.due_at - now).total_seconds())
        deliver(delivery.due_at - timedelta(seconds=1), now := delivery.due_at)
    assert waits == [5, 30, 300, 1800, 7200, 18000, 36000, DAY]
    url = f"{installed.api}/deliveries/{delivery.pk}/"
    shown = admin.get(url).json()
    assert (shown["status"], len(shown["log"]), len(receiver.posts)) == ("failed", 9, 9)
    assert shown["outcome"] == "The receiver answered 500"
    receiver.usual = 200
    assert admin.post(f"{url}retry/").json()["status"] == "waiting"
    deliver(now)
    assert (admin.get(url).json()["status"], Webhook.objects.get().failures) == ("delivered", 0)
    assert admin.post(f"{url}retry/").status_code == 409
    assert len({(post.id, str(post.verified(secret))) for post in receiver.posts}) == 1


def test_one_refused_message_holds_up_the_next_only_briefly(
    installed, add_webhook, receiver, deliver
):
    add_webhook()
    receiver.answers = [400]
    raise_one(installed), raise_one(installed, "camera_frozen")
    deliver(0, 2)
    assert list(Delivery.objects.values_list("status", flat=True)) == ["delivered", "waiting"]


def test_a_dead_receivers_backlog_is_probed_gently_and_given_up(
    installed, add_webhook, receiver, deliver
):
    add_webhook()
    receiver.answers, receiver.usual = [(429, {"Retry-After": "600"})], 503
    for kind in ("camera_moved", "camera_frozen", "camera_covered"):
        raise_one(installed, kind)
    deliver(0, 30, 590)
    assert len(receiver.posts) == 1
    deliver(3 * DAY + 60)
    assert (len(receiver.posts), Delivery.objects.filter(status="failed").count()) == (2, 3)


def test_gone_turns_the_webhook_off(installed, admin, add_webhook, receiver, deliver):
    add_webhook()
    receiver.usual = 410
    raise_one(installed), raise_one(installed, "camera_frozen")
    deliver(0, 600)
    raise_one(installed, "camera_covered")
    assert list(Delivery.objects.values_list("status", flat=True)) == ["cancelled", "failed"]
    assert (len(receiver.posts), Webhook.objects.get().is_enabled) == (1, False)
    retry = f"{installed.api}/deliveries/{Delivery.objects.first().pk}/retry/"
    assert admin.post(retry).status_code == 409


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (HANG, "did not answer within"),
        (TRICKLE, "did not answer within"),
        (FLOOD, "answered 500: xxx"),
        ((307, {"Location": "/elsewhere"}), "redirects are not followed"),
    ],
)
def test_a_misbehaving_receiver_ends_the_attempt(
    installed, add_webhook, receiver, deliver, monkeypatch, answer, cause
):
    if answer in (HANG, TRICKLE):
        monkeypatch.setattr(attempts, "DEADLINE_S", 0.5)
    add_webhook()
    receiver.usual = answer
    raise_one(installed)
    deliver(timezone.now())
    delivery = Delivery.objects.get()
    assert (delivery.status, cause in delivery.outcome) == ("waiting", True), delivery.outcome
    assert len(delivery.outcome) < 300
    assert {post.path for post in receiver.posts} <= {"/hook"}


@pytest.mark.django_db(transaction=True)
def test_dead_receivers_hold_up_no_other(installed, add_webhook, receiver, deliver, monkeypatch):
    monkeypatch.setattr(attempts, "DEADLINE_S", 600)
    with web_receiver() as dead:
        dead.usual = HANG
        for url in [dead.url] * 6 + [receiver.url]:
            add_webhook(url=url)
        raise_one(installed), raise_one(installed, "camera_frozen")
        dispatch_deliveries(timezone.now())
        for _, arguments in deliver.queue:
            tasks.drain(*arguments)  # As a worker with a single thread would.
        eventually(lambda: (len(dead.posts), len(receiver.posts)) == (6, 2))
        assert not Outlet.objects.filter(failures__gt=0).exists()
    eventually(lambda: not Outlet.objects.filter(leased_until__gt=timezone.now()).exists())


def test_a_name_that_never_resolves_ends_the_attempt(
    installed, add_webhook, deliver, names, monkeypatch
):
    monkeypatch.setattr(attempts, "DEADLINE_S", 0.1)
    answered = Event()
    names["slow.test"] = lambda: answered.wait() and []
    add_webhook(url="https://slow.test/")
    raise_one(installed)
    deliver(timezone.now())
    answered.set()
    assert "not found in time" in Delivery.objects.get().outcome


def test_an_untrusted_certificate_gets_nothing(installed, add_webhook, deliver, certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    with web_receiver(tls) as server:
        add_webhook(url=server.url.replace("http", "https"))
        raise_one(installed)
        deliver()
    assert Delivery.objects.get().outcome == "The receiver's certificate is not trusted"
    assert server.posts == []


def test_a_lost_task_and_a_dead_workers_claim_are_taken_up_again_once(
    installed, add_webhook, receiver, deliver
):
    add_webhook()
    raise_one(installed)
    now = timezone.now()
    for _ in ("one scheduler", "another"):
        dispatch_deliveries(now)
    (lost,) = deliver.queue
    deliver.queue.clear()
    dispatch_deliveries(now := now + timedelta(seconds=10))
    assert Drain(*lost[1], lambda: now).claim() is None, "its lease has gone to another"
    claimed, _ = Drain(*deliver.queue.pop()[1], lambda: now).claim()
    deliver(now + LEASE - timedelta(seconds=1))
    assert receiver.posts == []
    deliver(now + LEASE, now + 2 * LEASE)
    assert [post.id for post in receiver.posts] == [f"msg_{claimed.message_id.hex}"]


@pytest.mark.parametrize("ip", PRIVATE)
def test_private_addresses_are_refused_without_connecting(
    installed, admin, deliver, names, monkeypatch, ip
):
    connected = []
    monkeypatch.setattr("socket.create_connection", lambda *where: connected.append(where))
    url, host = f"{installed.api}/webhooks/", f"[{ip}]" if ":" in ip else ip
    refusal = admin.post(url, {"url": f"https://{host}/"}, "json").json()
    assert "PARKWEB_WEBHOOK_NETWORKS" in refusal["fields"]["url"]
    names["hooks.test"] = ["11.0.0.7", ip]
    admin.post(url, {"url": "https://hooks.test/"}, "json")
    raise_one(installed)
    deliver()
    assert "Private addresses are not allowed" in Delivery.objects.get().outcome
    assert connected == []


def test_the_operator_allows_only_the_networks_listed(installed, admin, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("10.1.0.0/16"), ip_network("169.254.0.0/16")]
    hosts = (
        "10.1.0.7",
        "11.0.0.7",
        "[2600::7]",
        "10.2.0.7",
        "169.254.7.7",
        "localhost",
        "a:b@c.test",
    )
    url = f"{installed.api}/webhooks/"
    answers = [admin.post(url, {"url": f"http://{host}/"}, "json").status_code for host in hosts]
    assert answers == [201, 201, 201, 400, 400, 400, 400]


def test_a_secret_is_shown_once_encrypted_and_replaceable(
    installed, admin, add_webhook, receiver, deliver, settings
):
    made = add_webhook()
    url = f"{installed.api}/webhooks/{made['key']}/"
    assert made["secret"][6:] not in str(Webhook.objects.values().get()) + admin.get(url).text
    secret = admin.post(f"{url}secret/").json()["secret"]
    assert admin.post(f"{url}test/").status_code == 202
    deliver()
    assert receiver.posts[0].verified(secret)["type"] == "test"
    with pytest.raises(WebhookVerificationError):
        receiver.posts[0].verified(made["secret"])
    assert [admin.post(f"{url}test/").status_code for _ in range(5)] == [202] * 4 + [429]
    settings.SECRET_KEY = "another"
    deliver()
    assert "make a new secret" in Delivery.objects.get(status="failed").outcome


def test_turning_a_webhook_off_cancels_and_only_finished_deliveries_are_discarded(
    installed, admin, add_webhook
):
    first, second = add_webhook(), add_webhook()
    raise_one(installed)
    admin.patch(f"{installed.api}/webhooks/{first['key']}/", {"is_enabled": False}, "json")
    outbox.discard_deliveries_before(installed.at(-60))
    assert Delivery.objects.count() == 2
    outbox.discard_deliveries_before(installed.at(DAY))
    assert Delivery.objects.get().outlet_id == second["key"]
    assert admin.delete(f"{installed.api}/webhooks/{second['key']}/").status_code == 204
    assert not Delivery.objects.exists()
