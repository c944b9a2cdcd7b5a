"""A real S3 server on loopback."""

import json
import signal
import socket
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.needs import program
from tests.support.processes import Process, eventually

_KEY, _SECRET = "parkweb-tests", "not-a-real-secret"


class S3:
    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.client = boto3.client(
            "s3",
            endpoint_url=endpoint,
            region_name="us-east-1",
            aws_access_key_id=_KEY,
            aws_secret_access_key=_SECRET,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def new_bucket(self, name):
        """Gives the environment that makes Parkweb use it."""

        def created():
            with suppress(BotoCoreError, ClientError):
                return self.client.create_bucket(Bucket=name)

        eventually(created, 90)
        return {
            "PARKWEB_S3_BUCKET": name,
            "PARKWEB_S3_ENDPOINT": self.endpoint,
            "PARKWEB_S3_ACCESS_KEY": _KEY,
            "PARKWEB_S3_SECRET_KEY": _SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def keys(self, bucket):
        return [o["Key"] for o in self.client.list_objects(Bucket=bucket).get("Contents", [])]


def _free_ports(count):
    with ExitStack() as held:
        listeners = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


@contextmanager
def seaweedfs(folder):
    weed = program("weed", also_in=[Path(sys.prefix) / "seaweedfs" / "bin"])
    credentials = [{"accessKey": _KEY, "secretKey": _SECRET}]
    identity = {"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    options = dict(zip(names, _free_ports(len(names)), strict=True)) | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": folder,
        "master.telemetry": "false",
        "master.electionTimeout": "200ms",
        "master.heartbeatInterval": "50ms",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 200,
        "volume.minFreeSpace": 0,
        "filer.localSocket": "filer.sock",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
        "s3.config": folder / "s3.json",
    }
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    server = Process(command, folder / "seaweedfs.log", cwd=folder)
    try:
        yield S3(f"http://127.0.0.1:{options['s3.port']}")
    finally:
        server.stop(signal.SIGKILL)  # An orderly stop takes many seconds.
        for part in parts:
            Path(f"/tmp/seaweedfs-{part}-grpc-{options[f'{part}.port.grpc']}.sock").unlink(True)
