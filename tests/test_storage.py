"""Locks and whole files, on disks that do not cooperate."""

import errno
import os
import socket
from pathlib import Path

import pytest

from trefliki.errors import FolderError
from trefliki.storage import files, locks
from trefliki.storage.folders import locked_folder


@pytest.fixture(params=[None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def disk(request, monkeypatch):
    """One with locks, or one that refuses them with some error."""

    def refuse(*arguments):
        raise OSError(request.param, os.strerror(request.param))

    if request.param:
        monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    monkeypatch.setattr(locks, "_SECONDS_BETWEEN_BEATS", 0.01)


def test_refusal_names_the_holder_and_the_file(disk, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_BEATS_UNTIL_DEAD", 10_000)
    with locked_folder(tmp_path), pytest.raises(FolderError) as refusal, locked_folder(tmp_path):
        pass
    assert f"process {os.getpid()} on {socket.gethostname()}" in str(refusal.value)
    assert str(tmp_path / ".lock") in str(refusal.value)
    with locked_folder(tmp_path) as folder:
        assert folder == tmp_path


def test_folder_of_a_killed_job_opens_on_another_node(disk, tmp_path):
    (tmp_path / ".lock").write_text("1\nanother-node\n")
    (tmp_path / ".lock.holder").write_text("process 1 on another-node\n0\n")
    with locked_folder(tmp_path):
        assert socket.gethostname() in (tmp_path / ".lock.holder").read_text()


def test_save_outlasts_a_scanner_that_holds_the_file(tmp_path, monkeypatch):
    refusals = [PermissionError(errno.EACCES, "It is open elsewhere")] * 3
    replace = Path.replace

    def when_free(scratch, path):
        if refusals:
            raise refusals.pop()
        return replace(scratch, path)

    monkeypatch.setattr(Path, "replace", when_free)
    files.write_whole(tmp_path / "result.json", "{}")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]
