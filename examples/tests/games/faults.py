"""Comes before each test's script, and makes the recipes' calls as unreliable as they may be."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import connect

send = connect.call
life = threading.local()


class Crash(Exception):
    pass


def send_twice(*command):
    """The first reply is lost, and the caller may die before it sees the second."""
    send(*command)
    life.commands = getattr(life, "commands", float("inf")) - 1
    if life.commands == 0:
        raise Crash
    return send(*command)


def crash_after(commands, function, *arguments):
    """The function's result, or Crash if it did not survive that many commands."""
    life.commands = commands
    try:
        return function(*arguments)
    except Crash:
        return Crash
    finally:
        life.commands = float("inf")


def with_crashes(function, *arguments):
    """Calls it again and again, and lets it get one command further each time."""
    results = (crash_after(commands, function, *arguments) for commands in itertools.count(1))
    return next(result for result in results if result is not Crash)


def at_once(function, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


def outcome(function, *arguments):
    """The function's result, or the start of its error."""
    try:
        return function(*arguments)
    except Exception as error:  # noqa: BLE001 - the test compares the text
        return str(error).partition(":")[0].partition(";")[0]


connect.call = send_twice
