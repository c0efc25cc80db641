"""The TensorBoard log of a run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from trefliki.storage.files import unwritable


class Log:
    """`steps` is where the run starts: TensorBoard drops what a killed run logged after it."""

    def __init__(self, folder: Path, steps: int) -> None:
        self._folder = folder
        with self._writing():
            self._writer = SummaryWriter(str(folder), purge_step=steps + 1 if steps else 0)

    def add(self, figures: dict[str, float], steps: int) -> None:
        with self._writing():
            for tag, value in figures.items():
                self._writer.add_scalar(tag, value, steps)
            self._writer.flush()  # A checkpoint must never be ahead of the log.

    def close(self) -> None:
        with suppress(OSError):  # The run is saved, or `add` has reported this already.
            self._writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            raise unwritable(self._folder, problem) from None
