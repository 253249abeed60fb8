"""Models with other activations, as if someone had edited the source code."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import fofe
from fofe import nn
from fofe.corpora.document import Document
from fofe.corpora.text.token_batch import make_token_batch
from fofe.errors import ModelError
from fofe.models.file import load_model, load_tables
from fofe.models.network import ReferenceScorer

STORED_MODELS = Path(__file__).parents[1] / "stored_models"
TEXT = "Halvex will open a battery plant in Sweden next spring."


@dataclass
class Tanh:
    dropout: float = 0.0

    def forward(self, x, rng=None):
        y = np.tanh(x)
        return y, lambda d_y: d_y * (1 - y**2)


class Bilinear:
    def forward(self, x, rng=None):
        a, b = np.split(x, 2, axis=1)
        return a * b, lambda d_y: np.concatenate([d_y * b, d_y * a], axis=1)


REPLACEMENTS = [("stacked", "ReGLU", Bilinear), ("stacked", "ReLU", Tanh), ("thesis", "ReLU", Tanh)]


@pytest.mark.parametrize(("preset", "name", "replacement"), REPLACEMENTS)
def test_a_model_runs_its_own_activation_or_is_rejected(
    preset, name, replacement, small_model_settings, sample_path, tmp_path, monkeypatch
):
    path, batch = tmp_path / "model.fofe", make_token_batch([Document(TEXT)])
    with monkeypatch.context() as patch:
        patch.setattr(f"fofe.models.{preset}.layers.{name}", replacement)
        trained = fofe.train(sample_path, path, epochs=1, **small_model_settings[preset]).model
        actual = load_model(path).make_scorer().find_candidates(batch, 0)
    expected = trained.network.find_reference_candidates(batch, 0)
    assert len(expected.scores) > 0
    np.testing.assert_allclose(actual.scores, expected.scores, atol=1e-5)
    message = f"is '{replacement.__name__}' in this model, but '{name}' in this installation"
    with pytest.raises(ModelError, match=message):
        fofe.load(path)
    assert load_tables(path) == []


@pytest.mark.parametrize(("preset", "name", "replacement"), REPLACEMENTS)
def test_a_standard_model_keeps_its_activation(preset, name, replacement, monkeypatch, sample_path):
    path = STORED_MODELS / f"{preset}.fofe"
    expected = fofe.load(path)(TEXT)
    monkeypatch.setattr(f"fofe.models.{preset}.layers.{name}", replacement)
    assert fofe.load(path)(TEXT) == expected != []
    with pytest.raises(ModelError, match="other layer types"):
        fofe.train(sample_path, init=path, device="cpu")


def test_an_activation_that_is_edited_in_place_disables_the_kernel(monkeypatch):
    monkeypatch.setattr(nn.ReGLU, "forward", Bilinear.forward)
    assert isinstance(load_model(STORED_MODELS / "stacked.fofe").make_scorer(), ReferenceScorer)
