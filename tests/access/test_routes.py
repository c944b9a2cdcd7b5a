"""Walks every route as everybody, by the table in rules.py."""

from dataclasses import replace

from django.apps import apps
from django.contrib.auth.models import User
from django.db.models import BinaryField, FileField
from django.urls import URLResolver, get_resolver, resolve
from rest_framework.test import APIClient

from occupancy import access
from occupancy.models import AuditSample, Camera, Lot, Slot, ViewCalibration, Viewpoint
from occupancy.pages import first_admin_path
from tests.access import rules
from tests.access.rules import LOT, METHODS, PEOPLE, PHRASE, RULES, Rule
from tests.access.world import client_for
from tests.support import lot
from training.models import Label

OTHER_LOT = (b"Other place", b"other-author", b"other.test")


def routes(patterns=None, above=""):
    for each in patterns or get_resolver().url_patterns:
        route = above + str(each.pattern).removeprefix("^")
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        else:
            yield route, each.callback


def methods_of(view):
    """HEAD and OPTIONS follow GET, and a plain function is taken to answer GET."""
    if not (kind := getattr(view, "cls", None) or getattr(view, "view_class", None)):
        return {"GET"}
    handled = getattr(view, "actions", None) or dir(kind)
    return {m.upper() for m in kind.http_method_names if m in handled} - {"HEAD", "OPTIONS"}


class AnyKey(dict):
    def __missing__(self, name):
        return 1


def route_of(path):
    return resolve(path.partition("?")[0].format_map(AnyKey())).route.removeprefix("^")


def test_every_route_and_method_has_a_rule():
    ruled = {(route_of(rule.path), rule.method) for rule in RULES}
    ruled |= {(route_of(path), "GET") for path in rules.PUBLIC + rules.OPEN}
    for path, (methods, test) in rules.GUARDED_OTHERWISE.items():
        assert test in globals()
        ruled |= {(route_of(path), method) for method in methods.split()}
    assert {(route, m) for route, view in routes() for m in methods_of(view)} == ruled


def refusal_of(rule, who):
    if who == "anonymous":
        return 401
    return 404 if who == "outsider" and rule.path.startswith(LOT) else 403


def test_each_route_needs_its_role(world):
    wrong = []
    for rule in RULES:
        least = PEOPLE.index(rule.least)
        for rank, who in enumerate(PEOPLE):
            # A token goes the same way as a session once its owner is known.
            is_at_the_edge = rank == least - 1 or (
                rank == least and "{" not in rule.path[len(LOT) :]
            )
            for by in ("session", "token") if is_at_the_edge else ("session",):
                with world.undone():
                    answer = world.send(rule, who, by)
                if rank < least:
                    is_right = answer.status_code == refusal_of(rule, who) and not answer.writes
                else:
                    is_right = answer.status_code < 300
                if who not in ("outsider", "site_admin") or rule.path.startswith(LOT):
                    is_right &= not any(word in answer.data for word in OTHER_LOT)
                if who == "outsider":
                    is_right &= b"North" not in answer.data and b"main-author" not in answer.data
                if not is_right:
                    wrong.append(
                        f"{rule} as {who} by {by}: {answer.status_code} {answer.data[:99]}"
                    )
    assert not wrong, "\n".join(wrong)


def test_methods_without_a_rule_do_nothing_and_head_and_options_tell_no_more_than_get(world):
    by_route, wrong = {}, []
    for rule in RULES:
        by_route.setdefault(route_of(rule.path), {}).setdefault(rule.method, rule)
    for known in by_route.values():
        rule = known.get("GET") or next(iter(known.values()))
        highest_refused = PEOPLE[PEOPLE.index(rule.least) - 1]
        for method in (method for method in METHODS if method not in known):
            other = replace(rule, method=method, body=None)
            reads = method == "OPTIONS" or (method == "HEAD" and "GET" in known)
            expected = {"site_admin": 200 if reads else 405}
            if method == "OPTIONS":
                refused = "outsider" if rule.path.startswith(LOT) else "anonymous"
                expected[refused] = refusal_of(rule, refused)
            elif reads:
                expected = {highest_refused: refusal_of(rule, highest_refused)}
            for who, status in expected.items():
                world.clients[who, "session"].raise_request_exception = False
                if (answer := world.send(other, who)).status_code != status or answer.writes:
                    wrong.append(f"{other} as {who}: {answer.status_code}")
    assert not wrong, "\n".join(wrong)


def rows_of(lot):
    paths = {Slot: "lot", Camera: "lot", Viewpoint: "camera__lot", Label: "frame__lot"}
    paths[ViewCalibration] = "viewpoint__camera__lot"
    return [list(model.objects.filter(**{path: lot}).values()) for model, path in paths.items()]


def test_another_lots_keys_reach_nothing_under_ones_own(world):
    """As a site administrator, whom nothing else would stop. Each key is swapped alone."""
    before, wrong = rows_of(world.other.lot), []
    for rule in rules.IN_A_LOT:
        *_, in_path, used = world.request_for(rule)
        for name in used - {"slug"}:
            with world.undone():
                answer = world.send(rule, "site_admin", **{name: world.strays[name]})
                is_right = not answer.writes or rows_of(world.other.lot) == before
            refusals = (404,) if name in in_path else (400, 404, 409)
            is_right &= answer.status_code in refusals or (
                rule.skips_strays and name not in in_path
            )
            if not is_right or any(word in answer.data for word in OTHER_LOT):
                wrong.append(f"{rule} with their {name}: {answer.status_code}")
    assert not wrong, "\n".join(wrong)

    theirs = world.people["viewer"].api_tokens.get().pk
    revoking = Rule("", "DELETE", f"{rules.MANAGE}tokens/{theirs}/")
    assert world.send(revoking, "site_admin").status_code == 404
    for field in ("lots", "followed_lots"):
        following = Rule("", "PATCH", f"{rules.MANAGE}notifications/", {field: ["other"]})
        assert world.send(following, "admin").status_code == 400
    asking = Rule("", "GET", LOT)
    assert world.send(asking, "outsider").data == world.send(asking, "outsider", slug="no").data


def test_a_browser_writes_only_with_its_csrf_token_and_from_this_site(world):
    for rule in (rule for rule in RULES if rule.method != "GET"):
        for headers in ({"X-CSRFToken": ""}, {"Origin": "http://elsewhere.test"}):
            with world.undone():
                answer = world.send(rule, "site_admin", headers=headers)
            assert (answer.status_code, b"CSRF" in answer.data) == (403, True), rule
            assert not answer.writes and "Access-Control-Allow-Origin" not in answer


def test_only_a_public_lot_is_told_of(world):
    for is_public in (True, False):
        lot_row = Lot.objects.get(slug="main")
        lot_row.is_public = is_public
        lot_row.save()
        for path in rules.PUBLIC:
            for who in PEOPLE:
                answer = world.send(Rule("", "GET", path), who)
                is_hidden = "{slug}" in path and not is_public
                assert answer.status_code == (404 if is_hidden else 200), path
                assert b"image" not in answer.data.replace(b"image/svg", b""), path
                assert is_public or b"North" not in answer.data, path
                assert is_public or is_hidden or b'"main"' not in answer.data, path
            for method in ("POST", "PUT", "PATCH", "DELETE"):
                assert world.send(Rule("", method, path), "site_admin").status_code == 405, path
    for path in rules.OPEN:
        answer = world.send(Rule("", "GET", path), "anonymous")
        assert answer.status_code == 200 and b"Other place" not in answer.data, path


def test_every_stored_file_has_a_rule(world):
    columns = {
        f"{model.__name__}.{field.name}"
        for app in ("occupancy", "training")
        for model in apps.get_app_config(app).get_models()
        for field in model._meta.concrete_fields
        if isinstance(field, BinaryField | FileField) or field.name.endswith(("_key", "_folder"))
    }
    assert columns == rules.FILES.keys()
    given = set()
    for path in set(filter(None, rules.FILES.values())):
        (rule,) = (rule for rule in RULES if (rule.method, rule.path) == ("GET", LOT + path))
        answer = world.send(rule, rule.least)
        assert "public" not in answer.get("Cache-Control", "")
        assert answer["X-Content-Type-Options"] == "nosniff"
        given.add(answer.data)
    assert bytes(AuditSample.objects.get(pk=world.keys["sample"]).jpeg) in given
    never_given = {(p.parent.name, p.name) for p, data in world.files.items() if data not in given}
    assert {name if name.endswith(".zip") else folder for folder, name in never_given} == {
        "videos",
        "0.zip",
    }


def test_no_address_reaches_the_files_themselves(world, settings):
    for path in world.files:
        key = path.relative_to(settings.MEDIA_ROOT)
        for above in ("", "files/", "media/", "static/", "static/../files/", "api/v1/"):
            answer = world.send(Rule("", "GET", f"/{above}{key}"), "site_admin")
            assert answer.status_code == 404 or answer.data.lower().startswith(b"<!doctype html")


def test_only_a_cameras_token_sends_its_frames(world):
    pushing = Rule("", "POST", "/api/v1/frames/?viewpoint={viewpoint}", lot.frame())
    assert {world.send(pushing, who, by).status_code for who, by in world.clients} == {401}
    token, digest = access.new_token("pwc")
    Camera.objects.filter(pk=world.keys["camera"]).update(token_digest=digest)
    camera = {"Authorization": f"Bearer {token}"}
    assert world.send(pushing, "anonymous", headers=camera).status_code == 202
    stray = world.strays["viewpoint"]
    assert world.send(pushing, "anonymous", headers=camera, viewpoint=stray).status_code == 400
    assert world.send(Rule("", "GET", LOT), "anonymous", headers=camera).status_code == 401


def test_only_the_metrics_token_reads_metrics(client_of, settings):
    settings.METRICS_TOKEN = "a token"
    assert {client_of(who).get("/metrics").status_code for who in PEOPLE} == {401}
    assert (
        APIClient().get("/metrics", headers={"Authorization": "Bearer a token"}).status_code == 200
    )


def test_the_dashboard_needs_a_session_and_holds_nothing_of_a_lot(client_of):
    assert client_of("anonymous").get("/lots/main/").url.startswith("/accounts/login/")
    for who in PEOPLE[1:]:
        answer = client_of(who).get("/lots/main/")
        assert answer.status_code == 200 and "Main" not in answer.text


def test_a_link_needs_its_secret(client_of):
    form = {"username": "kim", "password1": PHRASE, "password2": PHRASE}
    link, stranger = first_admin_path(), client_of("anonymous")
    assert link not in stranger.get("/accounts/login/").text
    assert stranger.post("/accounts/setup/guess/", form).url == "/accounts/login/"
    assert stranger.post(link, form).url == "/"
    for client in map(client_of, PEOPLE):
        assert client.post(link, form | {"username": "lee"}).url == "/accounts/login/"
        assert client.post("/accounts/invitation/guess/", form).status_code == 404
    assert not User.objects.filter(username="lee").exists()


def test_forms_need_their_csrf_token(installed, admin):
    invited = admin.post(f"{installed.api}/invitations/", {"role": "admin"}, format="json")
    user = User.objects.create_user("kim", password=PHRASE)
    form = {"username": "kim", "password": PHRASE}
    for path in ("/accounts/login/", invited.json()["link"], "/accounts/logout/"):
        browser = client_for(user)
        assert browser.post(path, form, headers={"X-CSRFToken": ""}).status_code == 403
        assert browser.post(path, form, headers={"Origin": "http://else.test"}).status_code == 403
        assert browser.post(path, form).status_code == 302
    assert APIClient(enforce_csrf_checks=True).post(first_admin_path(), form).status_code == 403
