"""The TensorBoard log of a run. torch's writer would fail on a thread of its own, unheard."""

import io
import re
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2, summary_pb2  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

from trefliki.storage.files import unwritable


class Log:
    """`steps` is where the run starts: TensorBoard drops what a killed run logged after it."""

    def __init__(self, folder: Path, steps: int) -> None:
        # TensorBoard reads files in order of name, so this one is dated after all the others.
        dates = (re.search(r"tfevents\.(\d+)", path.name) for path in folder.glob("*"))
        date = max([int(time.time()), *(int(found[1]) + 1 for found in dates if found)])
        self._path, self._unwritten = folder / f"events.out.tfevents.{date}.trefliki", io.BytesIO()
        self._note(file_version="brain.Event:2")
        start = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
        self._note(step=steps + 1 if steps else 0, session_log=start)

    def add(self, figures: dict[str, float], steps: int) -> None:
        values = [
            summary_pb2.Summary.Value(tag=name, simple_value=one) for name, one in figures.items()
        ]
        self._note(step=steps, summary=summary_pb2.Summary(value=values))
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                file.write(self._unwritten.getvalue())
        except OSError as problem:
            raise unwritable(self._path, problem) from None
        self._unwritten = io.BytesIO()

    def _note(self, **fields: Any) -> None:
        event = event_pb2.Event(wall_time=time.time(), **fields)
        RecordWriter(self._unwritten).write(event.SerializeToString())
