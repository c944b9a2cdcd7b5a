"""schemathesis on the management routes, with real keys, no worker, and every request undone."""

import os
import re
import subprocess
import sys
from pathlib import Path
from wsgiref.simple_server import WSGIRequestHandler, make_server

from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections

from occupancy import access
from tests.access.conftest import names, quick_hashing, world  # noqa: F401
from tests.access.rules import RULES
from tests.formats.mutations import SCALE

# These connect to an address from their input, or queue something that would.
CONNECTING = "/(test|retry)/$"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
CHECKS += ",response_headers_conformance,response_schema_conformance"


class Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


def configuration(keys):
    """Each kind of row gets the key that the access rules use for it."""
    given = {"slug": "main", "sample": keys["sample"]}
    by_collection = {
        collection: name
        for rule in reversed(RULES)
        for collection, name in re.findall(r"/([\w-]+)/\{(\w+)\}", rule.path)
        if collection not in ("lots", "samples")
    }
    return "".join(
        f'[[operations]]\ninclude-path-regex = "/{collection}/[{{]"\n[operations.parameters]\n'
        + "".join(f'"path.{name}" = "{value}"\n' for name, value in (given | own).items())
        for collection, own in [
            *(
                (collection, {"key": keys[name], "number": keys[name] * (name == "version")})
                for collection, name in by_collection.items()
            ),
            ("lots", {}),
        ]
    )


def test_schemathesis_passes(world, settings, tmp_path):  # noqa: F811
    settings.ALLOWED_HOSTS = ["127.0.0.1"]
    token, digest = access.new_token("pwu")
    own = world.people["site_admin"].api_tokens.create(digest=digest)
    (tmp_path / "schemathesis.toml").write_text(configuration(world.keys | {"own_token": own.pk}))
    handler, reached = WSGIHandler(), set()

    def application(environ, start_response):
        del environ["wsgi.file_wrapper"]
        with world.undone():
            response = handler(environ, start_response)
            body = response.getvalue()
            response.close()
        if response.status_code < 300:
            reached.add((environ["REQUEST_METHOD"], environ["PATH_INFO"]))
        return [body]

    # It is served from this thread, in the test's own transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        with make_server("127.0.0.1", 0, application, handler_class=Quiet) as server:
            output = run_beside(server, token, tmp_path)
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)
    selected, tested = re.search(r"Selected: (\d+)/\d+\s+Tested: (\d+)", output).groups()
    assert int(selected) == int(tested) and len(reached) > int(tested) * 2 / 3


def run_beside(server, token, folder):
    schema = f"http://127.0.0.1:{server.server_port}/api/schema/"
    command = [Path(sys.executable).with_name("schemathesis"), "run", schema, "--checks", CHECKS]
    command += [
        "--include-path-regex",
        "^/api/v1/manage/",
        "--exclude-path-regex",
        CONNECTING,
    ]
    command += ["--header", f"Authorization: Bearer {token}", "--request-timeout", "120"]
    command += ["--seed", "1", "--generation-database", "none", "--no-color", "--no-shrink"]
    command += ["--phases", "fuzzing", "--max-examples", str(2 * SCALE), "--max-redirects", "0"]
    command += ["--suppress-health-check", "all"]
    environment, server.timeout = os.environ | {"NO_PROXY": "127.0.0.1"}, 0.1
    with (
        (folder / "output").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as run,
    ):
        try:
            while run.poll() is None:
                server.handle_request()
        finally:
            run.kill()
    output = (folder / "output").read_text()
    assert run.returncode == 0, output
    return output
