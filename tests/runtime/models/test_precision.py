"""Fewer digits while training, and all of them otherwise."""

import pytest
import torch

from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.recurrent import Recurrent


@pytest.mark.parametrize("kind", ["lstm", "gru"])
def test_a_wide_reader_trains_on_nearly_the_states_that_it_predicts_with(kind):
    torch.manual_seed(0)
    reader = Recurrent(96, ModelPlan(kind=kind, hidden=96, layers=2, dropout=0.0))
    vectors, inputs = torch.randn(3, 7, 96), {"mask": torch.ones(3, 7, dtype=torch.bool)}
    exact = reader.eval()(vectors, inputs).states
    quick = reader.train()(vectors, inputs).states
    quick.sum().backward()
    assert quick.dtype == exact.dtype == torch.float32
    assert torch.allclose(quick, exact, atol=0.02)
    assert all(parameter.grad.any() for parameter in reader.parameters())
