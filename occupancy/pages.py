"""The HTML pages: the dashboard's shell, signing in, and creating the first administrator."""

from math import ceil
from typing import Any

from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie

from occupancy import sign_in_limits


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
    response = redirect("/")
    sign_in_limits.remember_browser(response, form.instance.username)
    return response


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return render(request, "occupancy/csrf_failure.html", {"reason": reason}, status=403)


class _ThrottledForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request is not None
        attempt = sign_in_limits.Attempt(self.request, self.cleaned_data["username"])
        if not attempt.is_allowed():
            wait = f"{ceil(sign_in_limits.seconds_left() / 60)} min"
            raise ValidationError(f"Too many failed attempts. Try again in {wait}.", "throttled")
        cleaned = super().clean()
        attempt.succeeded()
        return cleaned


class SignIn(auth_views.LoginView):
    template_name = "occupancy/sign_in.html"
    form_class = _ThrottledForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        sign_in_limits.remember_browser(response, form.get_user().get_username())
        return response

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code, response["Retry-After"] = 429, sign_in_limits.seconds_left()
        return response

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"needs_first_admin": bool(first_admin_path())}


@never_cache
@login_required
@ensure_csrf_cookie
def dashboard(request: HttpRequest) -> HttpResponse:
    session = {"username": request.user.get_username(), "isSiteAdmin": request.user.is_superuser}
    return render(request, "occupancy/dashboard.html", {"session": session})
