"""The TensorBoard log of a run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from trefliki.errors import FolderError


class Log:
    """`steps` is where the run starts: TensorBoard drops what a killed run logged after it."""

    def __init__(self, folder: Path, steps: int) -> None:
        self._folder = folder
        # TensorBoard reads files in order of name, and names tell the time only to the second.
        if any(folder.glob(f"*.tfevents.{int(time.time())}.*")):
            time.sleep(1)
        with self._writing():
            self._writer = SummaryWriter(str(folder), purge_step=steps + 1 if steps else 0)

    def add(self, figures: dict[str, float], steps: int) -> None:
        with self._writing():
            for name, value in figures.items():
                self._writer.add_scalar(name, value, steps)

    def flush(self) -> None:
        with self._writing():
            self._writer.flush()

    def close(self) -> None:
        with suppress(OSError):  # `flush` has reported it already.
            self._writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            raise FolderError(
                f"Cannot write the log in {self._folder}: {problem.strerror}. "
                "Free some space, then continue with --resume."
            ) from None
