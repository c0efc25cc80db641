"""A run neither depends on torch's global settings nor changes them."""

from contextlib import contextmanager
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch

from trefliki.train import train
from trefliki.train.config_file import load_config
from trefliki.train.learner import make_learner, torch_settings

pytestmark = pytest.mark.usefixtures("short_grade")


@contextmanager
def changed(setter, value, usual):
    setter(value)
    try:
        yield
    finally:
        setter(usual)


@contextmanager
def another_seed():
    with torch.random.fork_rng():
        torch.manual_seed(123)
        yield


def allow_tf32(is_allowed):
    torch.backends.cuda.matmul.allow_tf32 = is_allowed


SETTINGS = {
    "dtype": partial(changed, torch.set_default_dtype, torch.float64, torch.float32),
    "threads": partial(changed, torch.set_num_threads, 3, torch.get_num_threads()),
    "denormals": partial(changed, torch.set_flush_denormal, True, False),
    "precision": partial(changed, torch.set_float32_matmul_precision, "medium", "highest"),
    "tf32": partial(changed, allow_tf32, True, False),
    "device": partial(torch.device, "meta"),
    "no_grad": torch.no_grad,
    "inference": torch.inference_mode,
    "autocast": partial(torch.autocast, "cpu"),
    "seed": another_seed,
}


def settings_now():
    return (
        torch.get_default_dtype(),
        torch.get_num_threads(),
        float(np.float32(1e-38) * np.float32(0.01)),
        torch.get_float32_matmul_precision(),
        torch.empty(0).device,
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        torch.is_autocast_enabled("cpu"),
        torch.get_rng_state().tolist(),
    )


@pytest.mark.parametrize("recipe", ["quick", "quick-plain", "expert"])
def test_each_setting_is_set_aside_and_put_back(recipe):
    def learnt():
        with torch_settings(1):
            learner = make_learner(load_config(recipe, {"games": 64, "rollout": 2}))
            return learner.improve(), learner.state()

    expected = learnt()
    for name, setting in SETTINGS.items():
        with setting():
            before = settings_now()
            np.testing.assert_equal(learnt(), expected, name)
            assert settings_now() == before, name


@pytest.mark.parametrize("name", ["precision", "tf32"])
def test_products_get_full_precision_whatever_the_processor(name):
    """Only one with bfloat16 shows a difference in what is learnt."""
    with SETTINGS[name](), torch_settings(1):
        for backend in (torch.backends.mkldnn, torch.backends.cuda):
            assert backend.matmul.fp32_precision in ("ieee", "none")


def test_backend_goes_on_following_the_overall_precision(python):
    code = """
        import torch
        from trefliki.train.networks.settings import torch_settings
        for precision in ("none", "tf32"):
            torch.backends.fp32_precision = precision
            with torch_settings(1):
                pass
        torch.backends.fp32_precision = "bf16"
        print(torch.backends.mkldnn.matmul.fp32_precision)
    """
    assert python(code) == "bf16\n"


@pytest.mark.parametrize(("name", "precision"), [("mkldnn", "bf16"), ("cuda", "tf32")])
def test_precision_of_one_backend_is_set_aside_and_put_back(name, precision):
    backend = getattr(torch.backends, name).matmul
    with changed(partial(setattr, backend, "fp32_precision"), precision, backend.fp32_precision):
        with torch_settings(1):
            assert backend.fp32_precision == "ieee"
        assert backend.fp32_precision == precision


def test_whole_run_leaves_the_settings_as_they_were(small, tmp_path):
    overrides = small | {"steps": 1024, "seed": np.int64(1), "ppo.scorer": (8,)}
    with SETTINGS["dtype"](), SETTINGS["device"](), SETTINGS["denormals"](), torch.no_grad():
        before = settings_now()
        train("quick", tmp_path, overrides=overrides, progress=False)
        assert settings_now() == before


@pytest.mark.parametrize("advantages", ["gae", "moves"])
def test_float64_encoding_never_reaches_torch(advantages):
    """Apple's GPU has no such numbers."""

    def encode(positions):
        return positions.sides.reshape(len(positions), -1) / 43

    class Watching(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            dtypes.add(getattr(result, "dtype", None))
            return result

    dtypes = set()
    encode.space = gymnasium.spaces.Box(-1, 1, (8,), np.float64)
    own = {"ppo.observation": encode, "ppo.rewards.capture": 0.1, "ppo.advantages": advantages}
    learner = make_learner(load_config("quick", own | {"games": 8, "batch_size": 64}))
    with Watching():
        learner.improve()
    assert torch.float32 in dtypes
    assert torch.float64 not in dtypes
