"""Comparing a result with the file that it was loaded from."""

import json


def holds(written, path):
    """Whether some JSON has all that a stored file has. A later release may add keys."""
    return includes(json.loads(written), json.loads(path.read_text("utf-8")))


def includes(now, then):
    if isinstance(then, dict):
        return all(key in now and includes(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(includes, now, then))
    return now == then
