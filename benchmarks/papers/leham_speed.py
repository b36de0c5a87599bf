"""An epoch of LE-HAM beside one of the plain version that the tests keep as its oracle."""

import time

import numpy as np
import torch
from torch.nn import functional as F

import keysift
from benchmarks.data import Split
from benchmarks.trial_log import Result
from tests.methods.nets.plain_leham import PlainLeHam

BATCH_SIZE, PLAIN_BATCHES = 100, 8


def training_rates(train: Split) -> Result:
    """Texts a second on one thread. Both go forward and backward and take Adam's step."""
    stamps = []

    def stamp(stage: str, done: int, total: int) -> None:
        if stage.startswith("Epoch 2"):
            stamps.append(time.perf_counter())

    settings = {"epochs": 2, "device": "cpu"}
    model = keysift.train(*train, method="leham", threads=1, settings=settings, progress=stamp)
    fast = (len(stamps) - 1) * BATCH_SIZE / (stamps[-1] - stamps[0])

    torch.set_num_threads(1)
    plain = PlainLeHam(model).train()
    optimiser = torch.optim.Adam(
        [parameter for parameter in plain.parameters() if parameter.requires_grad], fused=True
    )
    sample = train.sample(BATCH_SIZE * PLAIN_BATCHES, 0)
    order = np.argsort([len(text) for text in sample.texts])
    batches = [sample.take(rows) for rows in np.split(order, PLAIN_BATCHES)]
    prepared = [
        (plain.prepare(texts), torch.tensor(list(map(model.labels.index, labels))))
        for texts, labels in batches
    ]
    start = time.perf_counter()
    for ids, truth in prepared:
        optimiser.zero_grad()
        F.cross_entropy(plain(ids)[0], truth).backward()
        optimiser.step()
    slow = len(sample.texts) / (time.perf_counter() - start)
    return {"keysift": fast, "plain": slow}
