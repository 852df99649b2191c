"""The connections that the recipes share, to the servers that REDIS_URL and MYSQL_URL name."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

import pymysql
from pymysql.connections import Connection
from pymysql.cursors import SSCursor
from redis import ConnectionError, Redis, RedisCluster, TimeoutError
from redis.backoff import ConstantBackoff, EqualJitterBackoff
from redis.exceptions import ClusterError, RedisClusterException, TryAgainError
from redis.retry import Retry

REDIS_URL = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379")
# The cluster client turns a lasting TRYAGAIN into a ClusterError.
TEMPORARY = (ConnectionError, TimeoutError, TryAgainError, ClusterError, RedisClusterException)


def redis(url: str | None = None, *, retries: int = 0) -> Redis:
    """One connection. Ask for retries only if every command is safe to send twice."""
    return Redis.from_url(
        url or REDIS_URL,
        protocol=3,
        single_connection_client=True,
        retry=Retry(ConstantBackoff(0.5), retries),
    )


@cache
def shared_client() -> Redis | RedisCluster:
    """A client for one server or for a whole cluster, which threads may share."""
    server = Redis.from_url(REDIS_URL, protocol=3, decode_responses=True)
    if server.execute_command("INFO", "cluster")["cluster_enabled"]:
        return RedisCluster.from_url(REDIS_URL, protocol=3, decode_responses=True)
    return server


def call(*command: str | int) -> Any:
    """Sends a command that is safe to send twice, and tries again after a temporary failure."""

    def send() -> Any:
        execute: Callable[..., Any] = shared_client().execute_command
        return execute(*command)

    retry = Retry(EqualJitterBackoff(cap=2, base=0.05), 20, TEMPORARY)
    return retry.call_with_retry(send, fail=lambda _error: None)


def mysql() -> Connection[SSCursor]:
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
