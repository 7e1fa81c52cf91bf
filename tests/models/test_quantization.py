"""Chapter 18's rounding and packing, against the GGUF library and by their properties."""

import math

import gguf
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lab import formulas
from lab.models.quantization import rounded_matrices
from lab.pretrained.records import load_record

BLOCKS = arrays(float, st.tuples(st.integers(1, 3), st.just(32)), elements=st.integers(-(10**6), 10**6)).map(
    lambda weights: weights / 1000
)


@pytest.fixture(scope="module")
def chapter(built_in):
    formats = {"fp32": (torch.float32, 8, 23), "fp16": (torch.float16, 5, 10), "bf16": (torch.bfloat16, 8, 7)}
    return built_in(18, formats=formats)


def test_eight_bits_in_blocks_are_ggufs_q8_0(chapter):
    matrix = load_record("quantization", "135M")["matrix"]
    theirs = gguf.quantize(matrix, gguf.GGMLQuantizationType.Q8_0).reshape(-1, 34)
    blocks = matrix.astype(float).reshape(-1, 32)
    levels, scales = chapter.quantize(blocks, 8)
    assert np.array_equal(levels.ravel(), formulas.quantize_blocks(matrix, 8, 32).levels.ravel())
    assert np.array_equal(scales.astype(np.float16), theirs[:, :2].copy().view(np.float16))
    tied = np.isclose(abs(blocks / scales) % 1, 0.5, atol=1e-4, rtol=0)  # we round a tie to even, and GGUF outward
    assert tied.mean() < 0.01 and np.array_equal(levels[~tied], theirs[:, 2:].view(np.int8)[~tied])
    assert theirs.nbytes == formulas.file_size(matrix.size, formulas.bytes_per_weight(8, 32))
    assert sum(map(len, chapter.pack(matrix))) == gguf.quantize(matrix, gguf.GGMLQuantizationType.Q4_0).nbytes


@given(BLOCKS, st.integers(2, 8))
def test_no_weight_moves_more_than_half_a_step(chapter, weights, bits):
    steps = abs(weights).max(axis=1, keepdims=True) / (2 ** (bits - 1) - 1)
    assert (abs(chapter.rounded(weights, bits, 32) - weights) <= steps / 2 + 1e-9).all()


@given(BLOCKS)
def test_packing_loses_nothing_but_the_scales_last_bits(chapter, weights):
    packed, scales = chapter.pack(weights)
    levels, exact_scales = chapter.quantize(weights, 4)
    assert len(packed) + len(scales) == 18 * len(weights)
    assert np.array_equal(chapter.unpack(packed, scales), (levels * exact_scales.astype(np.float16)).ravel())


@given(st.floats(1e-4, 6e4), st.sampled_from([-1, 1]), st.sampled_from(["fp32", "fp16", "bf16"]))
def test_the_bits_of_a_float_decode_to_its_value(chapter, size, sign, name):
    decoded = chapter.value(*chapter.fields(sign * size, name))
    assert decoded == chapter.stored(sign * size, name) and math.isclose(decoded, sign * size, rel_tol=2**-7)


def test_a_model_gets_its_weights_back_even_after_an_error():
    layer = torch.nn.Linear(8, 4)
    weight, bias = layer.weight.detach().clone(), layer.bias.detach().clone()
    with pytest.raises(KeyError), rounded_matrices(layer, 2):
        assert len(layer.weight.unique()) <= 3 and torch.equal(layer.bias, bias)
        raise KeyError
    assert torch.equal(layer.weight, weight)
