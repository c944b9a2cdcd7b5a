from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from occupancy.desk import invitations
from occupancy.models import ApiToken, Delivery, Invitation, Role
from occupancy.notices import rates
from tests.notices.conftest import deliver, mailbox  # noqa: F401

PHRASE = "three word phrase"
NEW_ACCOUNT = {"username": "kim", "password1": PHRASE, "password2": PHRASE}
TOKENS = "/api/v1/manage/tokens/"


@pytest.fixture
def invite(installed, admin):
    def make(role="manager", **fields):
        body = {"role": role, **fields}
        return admin.post(f"{installed.api}/invitations/", body, format="json").json()

    return make


def roles(installed):
    return {m.user.username: Role(m.role).label for m in installed.lot.memberships.all()}


def test_a_link_makes_one_account_once_and_is_stored_as_a_digest(installed, admin, invite, client):
    link = invite(email="kim@example.org")["link"]
    assert link.split("/")[-2] not in str(list(Invitation.objects.values()))
    assert "link" not in admin.get(f"{installed.api}/invitations/").json()["results"][0]
    assert "Join Main" in client.get(link).text
    assert "too short" in client.post(link, NEW_ACCOUNT | {"password1": "x", "password2": "x"}).text
    assert client.post(link, NEW_ACCOUNT).url == "/lots/main/"
    assert client.get(f"{installed.api}/").json()["role"] == "manager"
    assert User.objects.get(username="kim").email == "kim@example.org"
    assert Client().post(link, NEW_ACCOUNT | {"username": "lee"}).status_code == 404


def test_of_two_who_open_a_link_together_one_joins(installed, invite):
    token, now = invite()["link"].split("/")[-2], timezone.now()
    first, second = (invitations.find(token, now) for _ in range(2))
    invitations.accept(first, User(username="kim"), now)
    with pytest.raises(invitations.InvitationGone):
        invitations.accept(second, User(username="lee"), now)
    assert not User.objects.filter(username="lee").exists()


def test_existing_accounts_join_or_rise_but_never_fall(installed, invite, client_of):
    for who in ("outsider", "viewer", "admin"):
        assert client_of(who).post(invite()["link"]).status_code == 302
    assert roles(installed) == {"outsider": "manager", "viewer": "manager", "admin": "admin"}


def test_a_link_ends_with_time_withdrawal_or_its_senders_role(installed, admin, invite, client):
    expired, withdrawn, orphaned = (invite() for _ in range(3))
    Invitation.objects.filter(pk=expired["key"]).update(expires_at=timezone.now())
    admin.delete(f"{installed.api}/invitations/{withdrawn['key']}/")
    statuses = [client.get(each["link"]).status_code for each in (expired, withdrawn, orphaned)]
    assert statuses == [404, 404, 200]
    installed.lot.memberships.update(role=Role.MANAGER)
    assert client.post(orphaned["link"], NEW_ACCOUNT).status_code == 404


def test_the_link_is_emailed_and_then_kept_nowhere(installed, invite, mailbox, deliver):  # noqa: F811
    installed.lot.name = "North\nBcc: x"
    installed.lot.save()
    made = invite(email="kim@example.org")
    assert made["is_emailed"] and not invite()["is_emailed"]
    deliver()
    (letter,) = mailbox.messages
    assert (letter["To"], letter["Subject"]) == ("kim@example.org", "Join North Bcc: x on Parkweb")
    assert made["link"].startswith("https://parking.test/") and made["link"] in letter.get_content()
    assert made["link"] not in str(list(Delivery.objects.values()))


def test_past_the_rate_of_emails_only_a_link_is_made(invite, mailbox, monkeypatch):  # noqa: F811
    monkeypatch.setattr(rates, "INVITATIONS", rates.INVITATIONS._replace(most=1))
    assert invite(email="kim@example.org")["is_emailed"]
    Invitation.objects.all().delete()
    assert "invitations are sent a day" in invite(email="kim@example.org")["detail"]
    assert not Invitation.objects.exists()
    assert invite()["link"]


def test_a_token_notes_its_use_and_expires(installed, manager):
    made = manager.post(TOKENS, {"name": "script", "days": 1}, format="json").json()
    program = APIClient(headers={"Authorization": f"Bearer {made['token']}"})
    assert made["last_used_at"] is None
    assert program.get(TOKENS).json()["results"][0]["last_used_at"]
    ApiToken.objects.update(expires_at=ApiToken.objects.get().expires_at - timedelta(days=1))
    assert program.get(TOKENS).status_code == 401


def test_a_new_password_needs_the_old_one_and_signs_out_other_browsers(client_of):
    client_of("viewer")
    user = User.objects.get(username="viewer")
    user.set_password(PHRASE)
    user.save()
    here, elsewhere = client_of("viewer"), client_of("viewer")
    for old, new, status in (
        ("no", "another phrase", 400),
        (PHRASE, "x", 400),
        (PHRASE, "another phrase", 204),
    ):
        body = {"old_password": old, "new_password": new}
        assert here.put("/api/v1/manage/password/", body, format="json").status_code == status
    assert [each.get(TOKENS).status_code for each in (here, elsewhere)] == [200, 401]


def test_only_site_administrators_deactivate_and_never_themselves(client_of):
    viewer, site_admin = client_of("viewer"), client_of("site_admin")

    def deactivate(client, name):
        url = f"/api/v1/manage/users/{User.objects.get(username=name).pk}/"
        return client.patch(url, {"is_active": False}, format="json").status_code

    assert deactivate(client_of("admin"), "viewer") == 403
    assert deactivate(site_admin, "site_admin") == 400
    assert deactivate(site_admin, "viewer") == 200
    assert viewer.get(TOKENS).status_code == 401
