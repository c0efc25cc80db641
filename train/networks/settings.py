"""The settings under which torch trains. A run neither depends on the user's nor changes them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from trefliki.errors import ConfigError
from trefliki.system.threads import flushes_denormals
from trefliki.train.config import Config


def torch_threads(config: Config) -> int:
    """One, since torch's sums depend on the number. A user's own network gets those asked for."""
    if config.method == "ppo" and config.ppo.network is not None:
        return config.threads or 1
    return 1


@contextmanager
def torch_settings(threads: int) -> Iterator[None]:
    """Torch's defaults, for the calling thread. The user's own settings are put back afterwards."""
    with ExitStack() as changes:
        changes.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)

        # Adam's averages for rare inputs decay into denormal numbers, on which a CPU crawls.
        changes.callback(torch.set_flush_denormal, flushes_denormals())
        torch.set_flush_denormal(True)

        if torch.get_default_dtype() != torch.float32:
            changes.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(torch.float32)
        if not torch.empty(0).is_cpu:  # Only then, since such a context slows every call down.
            changes.enter_context(torch.device("cpu"))

        _use_full_precision(changes)
        changes.enter_context(torch.autocast("cpu", enabled=False))
        changes.enter_context(torch.autocast("cuda", enabled=False))
        changes.enter_context(torch.inference_mode(False))
        changes.enter_context(torch.enable_grad())
        yield


def _use_full_precision(changes: ExitStack) -> None:
    """Torch can be told to multiply matrices in TF32 or bfloat16, which changes what is learnt."""
    on_cpu = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    for backend in (on_cpu, torch.backends.cuda.matmul):
        in_force = backend.fp32_precision
        if in_force not in ("tf32", "bf16"):
            continue
        # A backend that only follows the overall setting must go on following it afterwards.
        backend.fp32_precision = "none"
        own = "none" if backend.fp32_precision == in_force else in_force
        changes.callback(setattr, backend, "fp32_precision", own)
        backend.fp32_precision = "ieee"


def device_of(config: Config) -> torch.device:
    """The config's device, once it has proved to work."""
    name = config.device
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except Exception as problem:  # Each backend fails in a way of its own.
        cause = str(problem).partition("\n")[0][:120]
        raise ConfigError(
            f"device = {config.device!r} does not work here ({cause}). "
            "The choices are cpu, auto, and any device that this torch has, such as cuda or mps."
        ) from None
    return torch.device(name)
