"""The connections that the recipes share, to the servers that REDIS_URL and MYSQL_URL name."""

import os
from urllib.parse import unquote, urlsplit

import pymysql
from pymysql.connections import Connection
from pymysql.cursors import SSCursor
from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry


def redis(url: str | None = None, *, retries: int = 0) -> Redis:
    """One connection. Ask for retries only if every command is safe to send twice."""
    return Redis.from_url(
        url or os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"),
        protocol=3,
        single_connection_client=True,
        retry=Retry(ConstantBackoff(0.5), retries),
    )


def mysql() -> "Connection[SSCursor]":
    """A connection that streams its results, so that a long one needs little memory."""
    url = urlsplit(os.environ.get("MYSQL_URL", "mysql://root@127.0.0.1:3306/rankboard"))
    return pymysql.connect(
        host=url.hostname,
        port=url.port or 3306,
        user=unquote(url.username or ""),
        password=unquote(url.password or ""),
        database=url.path.lstrip("/"),
        cursorclass=SSCursor,
        autocommit=True,
        # Refuse a value that does not fit its column, instead of cutting it short.
        sql_mode="STRICT_ALL_TABLES",
        # UNIX_TIMESTAMP(NOW()) is ambiguous for an hour a year in a zone with daylight saving.
        init_command="SET time_zone = '+00:00'",
    )
