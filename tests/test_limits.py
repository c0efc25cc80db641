"""The one guard of memory knows every limit of the process, and so does the count of cores."""

import sys

import pytest

from trefliki import Rules
from trefliki.arena import collect
from trefliki.errors import ArgumentError
from trefliki.system import limits


@pytest.fixture
def control_group(tmp_path, monkeypatch):
    def join(line, files):
        (tmp_path / "own").write_text(line)
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    return join


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 10**7}),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": 10**7}),
    ],
)
def test_memory_limit_of_a_group_or_of_one_above_it_holds(control_group, line, files):
    control_group(line, files)
    assert limits.memory_left() == 0  # This process already holds more.
    control_group("0::/elsewhere", {})
    assert limits.memory_left() > 10**8


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job/step", {"job/step/cpu.max": "max 100000", "job/cpu.max": "150000 100000"}),
        (
            "3:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": 150_000, "cpu,cpuacct/cpu.cfs_period_us": 100_000},
        ),
    ],
)
def test_cpu_quota_limits_the_cores(control_group, line, files, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(64), raising=False)
    control_group(line, files)
    assert limits.usable_cores() == 2
    control_group("3:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000})
    assert limits.usable_cores() == 64


def test_transitions_that_would_not_fit_are_refused(monkeypatch):
    decisions = collect("greedy", rules=Rules(2), games=200)
    monkeypatch.setattr(limits, "memory_left", lambda: decisions.observation.nbytes)
    with pytest.raises(ArgumentError, match=r"transitions.*Collect fewer"):
        decisions.transitions()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces these limits.")
def test_ulimit_gives_a_refusal(python):
    code = """
        import resource, psutil, trefliki
        from trefliki.arena import best_response, collect
        collect("greedy", games=1)
        room = psutil.Process().memory_info().vms + 10**9
        resource.setrlimit(resource.RLIMIT_AS, (room, room))
        for work in (
            lambda: collect("greedy", games=20_000, threads=1),
            lambda: best_response("greedy", rules={"players": 2, "pawns": 3}),
        ):
            try:
                work()
            except trefliki.TreflikiError as refusal:
                print("left" in str(refusal))
    """
    assert python(code) == "True\nTrue\n"
