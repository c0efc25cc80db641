"""Optional dependencies, and the one message for a missing one."""

from importlib.util import find_spec

from trefliki.errors import MissingExtraError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib", "tomli_w"),
    "plot": ("matplotlib",),
    "web": ("fastapi", "uvicorn"),
    "cluster": ("distributed",),
    "onnx": ("onnx", "onnxruntime"),
    "openspiel": ("pyspiel",),
    "human": ("pygame",),
    "jax": ("jax", "jaxlib"),
}


def require(extra: str, purpose: str) -> None:
    """Refuse `purpose` unless the extra is installed. Imports nothing."""
    missing = [module for module in _MODULES[extra] if not _installed(module)]
    if missing:
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra (missing: {', '.join(missing)}). "
            f'Install it with: pip install "trefliki[{extra}]" '
            f'(in a clone: pip install ".[{extra}]").'
        )


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False
