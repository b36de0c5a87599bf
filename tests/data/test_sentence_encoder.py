"""The encoder runtime, on small random models that need no PyTorch."""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors.numpy import save_file
from scipy.special import ndtr, softmax
from support import run_python
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from keysift import KeysiftError
from keysift.core.sections import DamagedError, Section
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import MULTILINGUAL_VECTORS, VectorSource

PIECES = ["[UNK]", "[CLS]", "[SEP]", "[", "]", "sep", "?", *"abcdefghij"]
PLACES, LAYERS = 40, 2
TEXTS = [np.random.default_rng(n).integers(len(PIECES), size=n % PLACES + 1).tolist() for n in range(90)]


def write_bert(folder, size, heads):
    """Gives the float weights."""
    tokenizer = Tokenizer(models.WordPiece({piece: id for id, piece in enumerate(PIECES)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.add_special_tokens(PIECES[:3])
    tokenizer.save(str(folder / "tokenizer.json"))
    rng, weights = np.random.default_rng(0), {}
    for name, rows in {"word": len(PIECES), "position": PLACES, "token_type": 2}.items():
        weights[f"embeddings.{name}_embeddings.weight"] = rng.normal(size=(rows, size))
    shapes = {
        f"attention.{name}": (size, size) for name in ("self.query", "self.key", "self.value", "output.dense")
    }
    shapes |= {"intermediate.dense": (2 * size, size), "output.dense": (size, 2 * size)}
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in shapes.items():
            weights[f"{layer}.{name}.weight"] = rng.normal(0, shape[1] ** -0.5, shape)
            weights[f"{layer}.{name}.bias"] = rng.normal(0, 0.2, shape[0])
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.2, size)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.2, size)
    save_file(
        {name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors"
    )
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "num_hidden_layers": LAYERS,
    }
    config |= {"hidden_size": size, "intermediate_size": 2 * size, "num_attention_heads": heads}
    (folder / "config.json").write_text(json.dumps(config))
    return weights


def float_vector(weights, heads, ids):
    """BERT's equations (Devlin et al. 2019), and the mean over tokens."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    words, places, kinds = (
        weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    x = norm(words[ids] + places[: len(ids)] + kinds[0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{name}").reshape(len(ids), heads, -1).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        mixed = (softmax(q @ k.mT / np.sqrt(q.shape[2]), 2) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(x + dense(wide * ndtr(wide), f"{layer}.output.dense"), f"{layer}.output")
    return x.mean(0)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    write_bert(folder := tmp_path_factory.mktemp("bert"), 40, 4)
    return SentenceEncoder.of(VectorSource(str(folder)))


@pytest.mark.parametrize(("size", "heads"), [(64, 2), (40, 4), (24, 1), (24, 8)])
def test_vectors_follow_the_equations(tmp_path, size, heads):
    weights = write_bert(tmp_path, size, heads)
    ours = SentenceEncoder.of(VectorSource(str(tmp_path)))(TEXTS, 1)
    exact = np.array([float_vector(weights, heads, ids) for ids in TEXTS])
    assert (np.linalg.norm(ours - exact, axis=1) / np.linalg.norm(exact, axis=1)).max() < 0.04


def test_a_model_of_an_odd_width_has_no_encoder(tmp_path):
    write_bert(tmp_path, 20, 2)
    assert SentenceEncoder.of(VectorSource(str(tmp_path))) is None


def test_a_vector_depends_on_no_other_text_and_no_thread(encoder):
    alone = np.concatenate([encoder([ids], 1) for ids in TEXTS])
    orders = [np.random.default_rng(seed).integers(len(TEXTS), size=30 * seed) for seed in range(8)]

    def encode(order):
        return encoder([TEXTS[row] for row in order], len(order) % 4 + 1)

    with ThreadPoolExecutor(4) as pool:
        for order, vectors in zip(orders, pool.map(encode, orders), strict=True):
            assert_array_equal(vectors, alone[order])


def test_a_restored_encoder_gives_the_same_bits(encoder):
    restored = SentenceEncoder.restore(Section().with_part("encoder", encoder.saved().arrays).part("encoder"))
    assert restored.tokens(["a [SEP] b"]) == encoder.tokens(["a [SEP] b"])
    assert_array_equal(restored(TEXTS, 1), encoder(TEXTS, 1))


@pytest.mark.slow
def test_restoring_needs_neither_pytorch_nor_the_hub(encoder, tmp_path):
    np.savez(tmp_path / "saved.npz", **encoder.saved().arrays)
    code = """
import sys, numpy
from keysift.core.sections import Section
from keysift.data.vectors.sentence_encoder import SentenceEncoder
encoder = SentenceEncoder.restore(Section({}, dict(numpy.load(sys.argv[1]))))
print(encoder(encoder.tokens(["a"]), 1).shape, "torch" in sys.modules, "huggingface_hub" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "saved.npz"], text=True)
    assert printed == "(1, 40) False False\n"


def test_every_damaged_array_is_refused(encoder):
    arrays = encoder.saved().arrays
    damages = [("heads", np.array([n])) for n in (-1, 0, 3)] + [("layers", np.array([n])) for n in (0, 10**9)]
    damages += [("epsilon", np.zeros(1, np.float32)), ("places", arrays["places"][:2])]
    damages += [("1.widen.weights", np.full_like(arrays["1.widen.weights"], 64))]
    for name, array in arrays.items():
        damages += [(name, array[..., :-1]), (name, array[None]), (name, array.astype(np.float64))]
        if array.dtype.kind == "f":
            damages.append((name, array * np.nan))
    for name, array in damages:
        with pytest.raises(DamagedError):
            SentenceEncoder.restore(Section({}, arrays | {name: array}))


@pytest.mark.parametrize("ids", [[], [-1], [len(PIECES)], [1] * (PLACES + 1)])
def test_tokens_that_the_encoder_cannot_read_are_refused(encoder, ids):
    with pytest.raises(KeysiftError):
        encoder([[1, 2], ids], 1)


def test_one_thread_tokenizes_by_itself(encoder):
    texts = [f"a b c {'d e ' * (number % 9)}" for number in range(10_000)]
    by_all, by_this = time.process_time(), time.thread_time()
    tokens = encoder.tokens(texts, threads=1)
    assert time.thread_time() - by_this > 0.6 * (time.process_time() - by_all)
    assert encoder.tokens(texts, threads=3) == tokens


@pytest.mark.slow
def test_the_docker_image_has_the_kernels_that_an_encoder_needs(encoder, tmp_path):
    np.savez(tmp_path / "saved.npz", **encoder.saved().arrays)
    warm_up = re.search(r'python -c "(.*)"', (Path(__file__).parents[2] / "Dockerfile").read_text())[1]
    code = f"""{warm_up}
import sys, numpy
from keysift.core.sections import Section
from keysift.data.vectors import encoder_kernels, sentence_encoder
kernels = [each for each in vars(encoder_kernels).values() if hasattr(each, "signatures")]
before = [each.signatures for each in kernels]
saved = Section({{}}, dict(numpy.load(sys.argv[1])))
sentence_encoder.SentenceEncoder.restore(saved).directions(["a b", "c"], 1)
print(any(before), before == [each.signatures for each in kernels])"""
    assert run_python(code, tmp_path / "saved.npz") == "True True"


def test_any_string_is_text(encoder):
    marked, surrogate, empty, long = encoder.tokens(["a [SEP]", "a \ud800 b", "", "a " * 1_000_000])
    assert [PIECES[id] for id in marked] == ["[CLS]", "a", "[", "sep", "]", "[SEP]"]
    assert [PIECES[id] for id in surrogate] == ["[CLS]", "a", "?", "b", "[SEP]"]
    assert (empty, len(long), long[-1]) == ([1, 2], PLACES, 2)


@pytest.mark.slow
def test_the_multilingual_encoder_matches_translations():
    encoder = SentenceEncoder.of(VectorSource(MULTILINGUAL_VECTORS))
    texts = ["The room was dirty.", "My train is late.", "房间很脏。", "Mein Zug hat Verspätung."]
    vectors = encoder(encoder.tokens(texts), 1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert_array_equal(vectors[:2] @ vectors[2:].T > 0.7, np.eye(2))
    opening, *inside, closing = encoder.tokens(["<s>old</s> new"])[0]
    assert not {opening, closing} & set(inside)
