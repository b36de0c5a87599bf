"""Texts a second on all of this machine's cores."""

from typing import Any

import keysift
from benchmarks.data import Split
from benchmarks.deep.scoring import PLAIN_TOKENS
from benchmarks.measuring import best_seconds, timed
from benchmarks.trial_log import Result

BATCHES = (1, 8)
STAND_IN_ROWS = 20


def rates(train: Split, test: Split, trained: dict[str, Any], timed_texts: int) -> Result:
    """Speed does not depend on what an encoder has learnt, so a stand-in takes a single step of training."""
    settings = {name: trained[name] for name in ("encoder", "max_words")}
    settings |= {"int8": "always" if trained["is_int8"] else "never", "effort": 1}
    settings |= {"epochs": 0.01, "batch_size": 1, "device": "cpu"}
    stand_in = keysift.train(*train.sample(STAND_IN_ROWS, 0), method="deep", settings=settings)
    sift, some = keysift.train(*train), test.sample(timed_texts, 0).texts
    return {
        "sift": len(test.texts) / best_seconds(lambda: sift.predict(test.texts), 3),
        "encoder": len(some) / best_seconds(lambda: stand_in.predict(some), 2),
        "plain": plain_rate(trained["encoder"], some),
    }


def rate_at(effort: float, rates: Result) -> float:
    """The encoder's rate is that of the effort 1, so it includes sift's share of those texts."""
    return 1 / ((1 - effort) / rates["sift"] + effort / rates["encoder"])


def plain_rate(encoder: str, texts: list[str]) -> float:
    """In transformers as it comes, with texts of like length together, at the best of some batch sizes."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    net, tokenizer = AutoModel.from_pretrained(encoder).eval(), AutoTokenizer.from_pretrained(encoder)
    texts = sorted(texts, key=len)

    @torch.inference_mode()
    def read(texts: list[str], size: int) -> None:
        for start in range(0, len(texts), size):
            batch = texts[start : start + size]
            net(
                **tokenizer(
                    batch, padding=True, truncation=True, max_length=PLAIN_TOKENS, return_tensors="pt"
                )
            )

    read(texts[:2], 1)
    return max(len(texts) / timed(lambda size=size: read(texts, size))[1] for size in BATCHES)
