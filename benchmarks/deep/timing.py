"""Texts a second on all of this machine's cores."""

import keysift
from benchmarks.deep.scoring import PLAIN_TOKENS
from benchmarks.measuring import best_seconds, timed

BATCHES = (1, 8, 32)
READ_TEXTS = 250  # that the encoder reads in one timing


def deep_rate(model: "keysift.Model", texts: list[str], explain: bool = False) -> float:
    effort, call = model.info(0)["settings"]["effort"], model.explain if explain else model.predict
    some = texts[: round(READ_TEXTS / effort) if effort else None]
    call(some[:20])
    return len(some) / best_seconds(lambda: call(some), 1 if effort else 3)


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
