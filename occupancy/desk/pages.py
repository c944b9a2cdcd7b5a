"""The HTML pages for accepting an invitation and for signing out."""

from typing import Any

from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from occupancy import access
from occupancy.desk import invitations
from occupancy.models import Invitation


@never_cache
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses the link up, since mail scanners follow links."""
    try:
        return _offer(request, invitations.find(token, timezone.now()))
    except invitations.InvitationGone:
        return render(request, "occupancy/invitation_gone.html", status=404)


def _offer(request: HttpRequest, offered: Invitation) -> HttpResponse:
    home, is_posted = redirect(f"/lots/{offered.lot.slug}/"), request.method == "POST"
    context: dict[str, Any] = {"invitation": offered, "path": request.path}
    if isinstance(request.user, User):
        if is_posted:
            invitations.accept(offered, request.user, timezone.now())
            return home
        return render(request, "occupancy/invitation.html", context | {"user": request.user})
    form: UserCreationForm[User] = UserCreationForm(request.POST if is_posted else None)
    if form.is_valid():
        try:
            invitations.accept(offered, user := form.save(commit=False), timezone.now())
        except IntegrityError:
            form.add_error("username", "Somebody has just taken this username.")
        else:
            auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
            return home
    return render(request, "occupancy/invitation.html", context | {"form": form})


class SignOut(auth_views.LogoutView):
    def post(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        user, response = request.user, super().post(request, *args, **kwargs)
        access.recheck_sockets(user)
        return response
