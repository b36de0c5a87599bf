"""Run a network over texts of any number and length."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch

from keysift.core.arrays import Array, take_rows
from keysift.core.threads import thread_count
from keysift.errors import KeysiftError
from keysift.methods.nets.net import Net
from keysift.methods.nets.sequences import Sequences, in_groups

_GPU = Lock()
GPU_BYTES_A_ROOM = 4 << 30


class Outputs(NamedTuple):
    logits: Array  # (texts, labels) float64
    word_attention: Array  # (items,) zeros if the network has none
    sentence_attention: Array | None  # (sentences,) of the Sequences


@contextmanager
def torch_threads(threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count(threads))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def without_denormals() -> Iterator[None]:
    """A gradient that fades along a long text ends in numbers so small that a CPU is slow on them."""
    before = bool(torch.tensor(1e-30) * 1e-10 == 0)  # PyTorch has no call that reads the setting
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(before)


@contextmanager
def gpu_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise KeysiftError(
            "The GPU ran out of memory. Free some of it, train with a lower max_words, or set "
            "CUDA_VISIBLE_DEVICES=-1 to use the CPU."
        ) from None


@contextmanager
def full_precision() -> Iterator[None]:
    """cuDNN rounds to TF32 by default, which would make a text's result depend on its batch."""
    cudnn: Any = torch.backends.cudnn
    with _GPU:  # the setting is the whole process's
        before = cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision
        cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "ieee"
        try:
            yield
        finally:
            cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision = before


def device_of(net: Net) -> torch.device:
    return next(net.parameters()).device


def room_of(net: Net) -> int:
    """Words in one pass. A GPU idles on small passes, so it may get larger ones as its memory allows."""
    if (device := device_of(net)).type != "cuda":
        return net.room
    rooms = round(torch.cuda.get_device_properties(device).total_memory / GPU_BYTES_A_ROOM)
    return int(net.room * min(max(rooms, 1), net.most_gpu_rooms))


def seed_torch(seed: int, device: torch.device) -> None:
    """torch.manual_seed would also seed the caller's other GPUs."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


@torch.no_grad()
def run_net(net: Net, texts: Sequences, labels: int) -> Outputs:
    """`net` is in evaluation mode."""
    logits, words, sentences = np.empty((len(texts), labels)), np.zeros(len(texts.ids)), None
    device = device_of(net)
    for group in in_groups(texts.lengths, room_of(net), net.least_length):
        with gpu_memory(), full_precision() if device.type == "cuda" else nullcontext():
            output = net(texts.take(group).batch(device))
        logits[group] = output.logits.cpu().numpy()
        if output.word_attention is not None:
            words[take_rows(texts.text_items, group)[0]] = output.word_attention.cpu().numpy()
        if output.sentence_attention is not None:
            sentences = np.zeros(texts.text_sentences[-1]) if sentences is None else sentences
            sentences[take_rows(texts.text_sentences, group)[0]] = output.sentence_attention.cpu().numpy()
    return Outputs(logits, words, sentences)
