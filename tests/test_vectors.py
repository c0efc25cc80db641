"""The vector instructions, against NumPy."""

import numba
import numpy as np
import pytest

from trefliki.compiling import vectors
from trefliki.compiling.vectors import SQUARE, WIDTH, like, load, store


@numba.njit
def combined(a, b, out):
    one = load(a, 3)
    other = load(b, 0)
    store(out, (0, 0), one + other)
    store(out, (1, 0), one - other)
    store(out, (2, 0), one * other)
    store(out, (3, 0), vectors.larger(one, other))
    store(out, (4, 0), vectors.smaller(one, 2))
    store(out, (5, 0), vectors.where_above(one, 0, other, like(a, 7)))
    store(out, (6, 0), one * other / other)


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_arithmetic(dtype):
    rng = np.random.default_rng(0)
    a = rng.integers(-50, 50, WIDTH + 3).astype(dtype)
    b = rng.integers(1, 50, WIDTH).astype(dtype)
    out = np.zeros((7, WIDTH), dtype)
    combined(a, b, out)
    a = a[3:]
    picks = np.maximum(a, b), np.minimum(a, 2), np.where(a > 0, b, 7)
    np.testing.assert_array_equal(out, [a + b, a - b, a * b, *picks, a])


@numba.njit
def short_shares(counts, full, out):
    limited = vectors.smaller(like(out, vectors.load_short(counts, 1)), 4)
    store(out, 2, limited / vectors.load_short(full, 0))


def test_short_vector_keeps_its_width():
    out = np.zeros(WIDTH, np.float32)
    short_shares(np.arange(WIDTH, dtype=np.int8), np.full(8, 4, np.float32), out)
    assert out.tolist() == [0, 0, 0.25, 0.5, 0.75, 1, 1, 1, 1, 1] + [0] * (WIDTH - 10)


@numba.njit
def converted(source, target):
    store(target, 0, load(source, 0))


@pytest.mark.parametrize("source", [np.int16, np.int32, np.float32, np.float64])
@pytest.mark.parametrize("target", [np.int16, np.int32, np.float32, np.float64])
def test_storing_converts_and_rounds_to_the_nearest(source, target):
    values = np.linspace(-11.5, 11.75, WIDTH).astype(source)
    out = np.zeros(WIDTH, target)
    converted(values, out)
    np.testing.assert_array_equal(out, np.rint(values) if out.dtype.kind == "i" else values)


def test_nonzero_has_a_bit_for_each_element():
    values = np.zeros(WIDTH, np.float32)
    values[[0, 5, 9, WIDTH - 1]] = 1, np.nan, -0.0, -1e-30
    assert numba.njit(lambda array: vectors.nonzero(load(array, 0)))(values) == 1 + 2**5 + 2**31


def test_transpose_turns_one_square():
    source = np.arange(12 * 16, dtype=np.int32).reshape(12, 16)
    target = np.zeros((SQUARE, 10), np.int32)
    numba.njit(lambda a, b: vectors.transpose(a, (2, 5), b, (0, 1)))(source, target)
    np.testing.assert_array_equal(target[:, 1:9], source[2:10, 5:13].T)
    assert not target[:, [0, 9]].any()


def test_bounds_check_covers_a_vectors_last_element():
    checked = numba.njit(converted.py_func, boundscheck=True)
    with pytest.raises(IndexError):
        checked(np.zeros(WIDTH - 1), np.zeros(WIDTH))
