"""The HTML pages: the dashboard's shell, signing in, and creating the first administrator."""

from typing import Any

from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache


def first_admin_path() -> str | None:
    """The secret address that creates the first administrator, until there is one."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return reverse(
        "first-admin", args=[salted_hmac("first-admin", "", algorithm="sha256").hexdigest()[:32]]
    )


@never_cache
def first_admin(request: HttpRequest, secret: str) -> HttpResponse:
    if not constant_time_compare(request.path, first_admin_path() or ""):
        return redirect("login")
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "occupancy/first_admin.html", {"form": form})
    form.instance.is_superuser = True
    auth.login(request, form.save())
    return redirect("/")


class SignIn(auth_views.LoginView):
    template_name = "occupancy/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"needs_first_admin": bool(first_admin_path())}


@never_cache
@login_required
def dashboard(request: HttpRequest) -> HttpResponse:
    session = {
        "username": request.user.get_username(),
        "isSiteAdmin": request.user.is_superuser,
        "csrfToken": get_token(request),
    }
    return render(request, "occupancy/dashboard.html", {"session": session})
