import pytest

from trefliki.system import limits as machine


@pytest.mark.parametrize(
    ("own_groups", "files"),
    [
        ("0::/", {"memory.max": "5000"}),
        (
            "0::/slurm/job/step",
            {"slurm/job/memory.max": "5000", "slurm/job/step/memory.max": "max"},
        ),
        ("5:cpu:/a\n4:memory:/job", {"memory/job/memory.limit_in_bytes": "5000"}),
    ],
    ids=["container", "slurm", "cgroups 1"],
)
def test_memory_is_the_lowest_limit_above_the_process(own_groups, files, tmp_path, monkeypatch):
    for name, content in (files | {"own": own_groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    assert machine.machine_memory.__wrapped__() == 5000
