"""The networks against worked examples, the papers' shapes, and plain versions of themselves."""

import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from plain_leham import PlainLeHam
from support import BASE_LABELS, BASE_TEXTS, FROZEN_MODELS, sample_reviews
from torch import nn
from torch.nn import functional as F

import keysift
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan
from keysift.methods.nets.convolutional import CnnNet, DeepCnnNet, TextCnnNet
from keysift.methods.nets.inference import device_of, full_precision
from keysift.methods.nets.label_attention import LeamNet, Window
from keysift.methods.nets.ragged import Batch, Runs
from keysift.methods.nets.recurrent import (
    AttentionRnnNet,
    Bidirectional,
    ContextAttention,
    HanNet,
    HierarchicalRnn,
)

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def runs(*lengths):
    return Runs(torch.tensor(lengths))


def batch_of(*texts):
    """Each text is a list of sentences of ids."""
    sentences = [sentence for text in texts for sentence in text]
    ids = torch.tensor([word for sentence in sentences for word in sentence])
    return Batch(ids, runs(*map(len, sentences)), runs(*map(len, texts)))


def size_of(module):
    return sum(parameter.numel() for parameter in module.parameters())


@torch.no_grad()
def test_context_attention_by_hand():
    attention = ContextAttention(1)
    (
        attention.project.weight.fill_(1),
        attention.project.bias.zero_(),
        attention.context.weight.fill_(2 * math.log(3)),
    )
    x = math.atanh(0.5)  # the scores are 0 and log 3
    summed, alpha = attention(torch.tensor([[0.0], [x], [5.0]]), runs(2, 0, 1))
    assert_allclose(alpha, [0.25, 0.75, 1], atol=1e-6)
    assert_allclose(summed[:, 0], [0.75 * x, 0, 5], atol=1e-6)


@torch.no_grad()
def test_the_window_by_hand_stays_inside_its_run():
    window = Window(1, r=1)
    window.weight.copy_(torch.tensor([1.0, 10, 100])), window.bias.fill_(-30)
    u = window(torch.tensor([[1.0], [2], [3]]), torch.tensor([0, 1, 2, 0]), runs(3, 1))
    assert u[:, 0].tolist() == [180, 291, 2, 0]


@torch.no_grad()
def test_leam_by_hand():
    net = LeamNet(nn.Embedding.from_pretrained(torch.tensor([[2.0, 0], [0, -3], [3, 4]])), 2, 0, 4, 0)
    net.labels.copy_(torch.eye(2) * 7), net.window.weight.fill_(1)
    net.classify = nn.Identity()
    z, beta, _ = net(batch_of([[0, 1], [2]]))
    odds = np.exp([1, 0, 0.8])  # each word's largest cosine, after the ReLU
    assert_allclose(beta, odds / odds.sum(), atol=1e-6)
    assert_allclose(z[0], odds / odds.sum() @ [[2, 0], [0, -3], [3, 4]], atol=1e-6)


@torch.no_grad()
def test_feed_forward_attention_is_a_softmax_of_tanh():
    net, batch = AttentionRnnNet(nn.Embedding(9, 4), 2, "lstm", 3, 0), batch_of([[1, 2], [3]])
    h = net.encoder(net.embedding(batch.ids), batch.text_words)
    alpha = torch.tanh(h @ net.score.weight[0] + net.score.bias).softmax(0)
    assert_allclose(net(batch).word_attention, alpha, atol=1e-6)
    assert_allclose(net(batch).logits[0], net.output(alpha @ h), atol=1e-6)


@torch.no_grad()
def test_a_han_highlight_is_the_words_weight_times_the_root_of_its_sentences():
    _, words, sentences = HanNet(nn.Embedding(9, 4), 2, "gru", 3, 0)(batch_of([[1, 2], [3]], [[4]]))
    assert_allclose([sentences[:2].sum(), sentences[2]], [1, 1], atol=1e-6)
    assert_allclose([words[:2].sum(), words[2], words[3]], sentences.sqrt(), atol=1e-6)


@torch.no_grad()
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_the_two_way_layer_equals_pytorchs(cell):
    ours, lengths = Bidirectional(cell, 4, 3), [40, 0, 1, 17, 9, 40]
    theirs = type(ours.ways[0])(4, 3, bidirectional=True)
    theirs.load_state_dict(
        {
            f"{n}{end}": p
            for way, end in zip(ours.ways, ("", "_reverse"), strict=True)
            for n, p in way.state_dict().items()
        }
    )
    inputs = torch.randn(sum(lengths), 4)
    expected = [theirs(run)[0] for run in inputs.split(lengths) if len(run)]
    assert_allclose(ours(inputs, runs(*lengths)), torch.cat(expected), atol=1e-6)
    last = ours.last(inputs, runs(*lengths))
    assert_allclose(last[3], torch.cat([expected[2][-1, :3], expected[2][0, 3:]]), atol=1e-6)
    assert not last[1].any()


def test_the_hierarchical_lstm_has_figure_7s_parameters():
    net, second_biases = HierarchicalRnn(nn.Embedding(9, 100), 2, "lstm", 100, 0), 800  # which Keras lacks
    sizes = [size_of(net.word_encoder) - second_biases, size_of(net.sentence_encoder) - second_biases]
    assert [*sizes, size_of(net.output)] == [160_800, 240_800, 402]


@torch.no_grad()
@pytest.mark.parametrize(
    ("network", "lengths", "parameters"),
    [
        (CnnNet, [199, 195, 39, 35, 1], [64_128, 82_048, 82_048, 16_512, 258]),
        (DeepCnnNet, [597, 593, 118, 114, 3], [38_528, 51_328, 64_128, 82_048, 82_048, 49_280, 258]),
    ],
)
def test_the_cnns_have_figure_2s_shapes(network, lengths, parameters):
    net = network(nn.Embedding(9, 100), 2, 128, 0)
    x = net.first_layer(batch_of([[1, 2, 3]]))
    seen = [x.shape[2], *(net.rest[:stop](x).shape[2] for stop in (1, 2, 4, 5))]
    assert seen == lengths
    assert [size_of(layer) for layer in (*net.first, *net.rest, net.output) if size_of(layer)] == parameters


@torch.no_grad()
@pytest.mark.parametrize("length", [1, 7, 333, 992, 1000])
def test_skipping_the_padding_changes_nothing(length):
    net, ids = DeepCnnNet(nn.Embedding(9, 6), 2, 5, 0), torch.randint(9, (length,))
    lead = min(20, 1000 - length)
    x = F.pad(net.embedding(ids).T[None], (lead, 1000 - length - lead))
    expected = torch.cat([F.max_pool1d(convolve(x).relu(), 5) for convolve in net.first], 2)
    assert_allclose(net.first_layer(batch_of([ids.tolist()])), expected, atol=1e-6)


def test_textcnn_keeps_one_channel_frozen_and_its_output_short():
    net = TextCnnNet(nn.Embedding(9, 300), 2, [3, 4, 5], 100, 2, 0.5, 3)
    assert [channel.weight.requires_grad for channel in net.channels] == [True, False]
    assert [size_of(convolve) for convolve in net.filters] == [90_100, 120_100, 150_100]
    nn.init.ones_(net.output.weight)
    net.constrain()
    assert_allclose(net.output.weight.detach().norm(dim=1), [3, 3], rtol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [{}, {"select": 1}, {"select": 2, "m1": 3, "m2": 2, "r": 1}, {"list_size": 1, "h": 0.5, "m1": 99}],
)
def test_leham_matches_the_plain_equations(settings):
    texts, labels = sample_reviews()
    model = keysift.train(
        texts[:120], labels[:120], method="leham", settings={"dim": 64, "epochs": 1, **settings}, seed=3
    )
    plain, fast, batch = PlainLeHam(model), model._method, [*texts[120:160], "", "The. Of it.", "Parcel"]
    expected, selected = plain(plain.prepare(batch))
    assert [len(found.sentences) for found in model.explain(batch)] == selected.sum(1).tolist()

    read = fast.reader(scan(encode(batch))).batch(device_of(fast.net))
    logits = fast.net.requires_grad_(True)(read).logits.cpu()
    assert_allclose(logits.detach(), expected.detach(), atol=1e-5)
    for output in (logits, expected):
        output.square().sum().backward()
    for ours, theirs in zip(fast.net.parameters(), plain.trained.parameters(), strict=True):
        assert_allclose(ours.grad.cpu(), theirs.grad, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_a_run_too_long_for_cudnn_goes_in_parts_with_the_same_result(cell, monkeypatch):
    layer, inputs, runs = Bidirectional(cell, 3, 4), torch.randn(30, 3), Runs(torch.tensor([17, 0, 13]))
    whole, steps = layer(inputs, runs), []
    layer.ways[0].register_forward_pre_hook(lambda _, given: steps.append(len(given[0])))
    monkeypatch.setattr("keysift.methods.nets.recurrent.MOST_STEPS", 5)
    torch.testing.assert_close(layer(inputs, runs), whole)
    assert steps == [5, 5, 5, 2]


def test_tf32_is_off_only_while_a_network_runs():
    cudnn = torch.backends.cudnn
    with full_precision():
        assert (cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision) == ("ieee", "ieee")
    assert cudnn.allow_tf32


def test_a_full_gpu_is_a_refusal(monkeypatch):
    def forward(*_):
        raise torch.OutOfMemoryError

    model = keysift.load(FROZEN_MODELS / "format-1-bilstm.keysift")
    monkeypatch.setattr(Bidirectional, "forward", forward)
    with pytest.raises(keysift.KeysiftError, match="out of memory"):
        model.predict("Late again.")
    with pytest.raises(keysift.KeysiftError, match="out of memory"):
        keysift.train(BASE_TEXTS, BASE_LABELS, method="bilstm")
