import secrets
from contextlib import closing

import psycopg2
import pytest

from tests.support.processes import postgresql, redis
from tests.support.s3 import seaweedfs


@pytest.fixture(scope="package")
def s3(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with seaweedfs(tmp_path_factory.mktemp("s3")) as server:
            yield server


@pytest.fixture(scope="package")
def database_server():
    with postgresql() as url:
        yield url


@pytest.fixture(scope="module")
def services(database_server, s3, tmp_path_factory):
    """The environment of an empty installation on PostgreSQL, Redis and S3."""
    name = f"parkweb{secrets.token_hex(4)}"
    with closing(psycopg2.connect(database_server)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    with redis(tmp_path_factory.mktemp("redis")) as redis_url:
        database_url = f"{database_server.rpartition('/')[0]}/{name}"
        yield {"DATABASE_URL": database_url, "REDIS_URL": redis_url, **s3.new_bucket(name)}
