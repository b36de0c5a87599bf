"""The graph that ships computes what PyTorch does, with the weights that training left."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from transformers import AutoConfig

from keysift import KeysiftError
from keysift.methods.deep.onnx_export import Export
from keysift.methods.deep.runtime import Runtime
from keysift.methods.nets.transformer import Encoder

pytestmark = pytest.mark.slow

ROOM, PIECES = 30, 50
SIZES = {"vocab_size": PIECES, "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
# Those whose positions differ most from BERT's, which the other tests use.
BUILDS = {
    "roberta": {"num_hidden_layers": 1, "max_position_embeddings": ROOM + 4},
    "modernbert": {"num_hidden_layers": 2, "local_attention": 8, "pad_token_id": 0},
}


def untrained(build):
    torch.manual_seed(0)
    config = AutoConfig.for_model(build, **SIZES, **BUILDS[build])
    reader = SimpleNamespace(config=config, opening=[2], closing=[3], size=PIECES)
    return Encoder(reader, 3, None, "mean", 0.1), reader


def test_an_encoder_that_cannot_be_traced_is_refused_in_silence(capfd):
    net, reader = untrained("roberta")
    net.output.register_forward_hook(lambda _, __, logits: logits if logits.sum() > 0 else -logits)
    with pytest.raises(KeysiftError, match="'branching' cannot be exported"):
        Export(net, reader, "branching", ROOM)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("build", BUILDS)
@torch.no_grad()
def test_every_weight_ships_and_every_length_runs(build):
    net, reader = untrained(build)
    export = Export(net, reader, build, ROOM)
    for weight in net.parameters():
        weight += 0.2 * torch.randn_like(weight)
    exported, chance = Runtime(export.graph(), reader, 3, ROOM), np.random.default_rng(0)
    for length in range(1, ROOM + 1):
        ids = chance.integers(4, PIECES, length).tolist()
        framed = torch.tensor([[2, *ids, 3]])
        assert_allclose(exported(ids), net.classify(framed, torch.ones_like(framed))[0], atol=1e-5)
