"""Links that let one person join a lot, once."""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from occupancy import access
from occupancy.desk import activity
from occupancy.live import messages
from occupancy.models import Invitation, Role
from occupancy.notices import outbox, rates

VALID_FOR = timedelta(days=7)


class InvitationGone(Exception):
    pass


def email_link(invitation: Invitation, link: str) -> bool:
    """Whether the email is on its way."""
    if not (invitation.email and settings.SMTP_HOST):
        return False
    lot, inviter = " ".join(invitation.lot.name.split()), invitation.invited_by
    rates.INVITATIONS.check(inviter.deliveries.all())
    body = (
        f"{inviter} invites you to join {lot} on Parkweb as {Role(invitation.role).label}.\n\n"
        f"{link}\n\n"
        f"The link works once, until {activity.local_time(invitation.lot, invitation.expires_at)}."
    )
    outbox.queue_email(invitation.email, f"Join {lot} on Parkweb", body, outbox.INVITATION, inviter)
    return True


def find(token: str, now: datetime) -> Invitation:
    """One from somebody who is no longer an admin of the lot is void."""
    current = Invitation.objects.filter(digest=access.digest_of(token), expires_at__gt=now)
    invitation = current.select_related("lot", "invited_by").first()
    if not invitation or access.role_in(invitation.invited_by, invitation.lot_id) != Role.ADMIN:
        raise InvitationGone
    return invitation


@transaction.atomic
def accept(invitation: Invitation, user: User, now: datetime) -> None:
    """Saves the user if they are new. A member never loses a higher role by it."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise InvitationGone
    if not user.pk:
        user.email = invitation.email
        user.save()
    lot, role = invitation.lot, Role(invitation.role)
    lot.memberships.get_or_create(user=user, defaults={"role": role})
    lot.memberships.filter(user=user, role__lt=role).update(role=role)
    summary = f"Accepted an invitation from “{invitation.invited_by.username}” as {role.label}"
    activity.record(lot, user.username, "", summary, now)
    messages.send_access_changed(lot.pk)
