"""How long an answer waits for guesses that know it, in CPU seconds of the thread that retrains."""

import random
import threading
import time
from collections import defaultdict

import numpy as np

from benchmarks.data import Split
from benchmarks.labelling.piles import bare_names
from benchmarks.markdown import Row
from keysift import Project

ANSWERS, LONGEST_PAUSE = 10, 0.8  # pairs for each case, and the seconds before each answer


def rows(pile: Split) -> list[Row]:
    chance, waits = random.Random(0), defaultdict(list)
    with Project.open(None, pile.texts, keywords=bare_names(pile), background=True, threads=1) as project:
        worker = next(thread for thread in threading.enumerate() if thread.name == "keysift-retraining")
        clock = time.pthread_getcpuclockid(worker.ident)

        def answer(number: int) -> None:
            project.answer(number, pile.labels[number])

        def pause(seconds: float) -> None:
            """Until the worker has had so much time, or has nothing to do."""
            end, before = time.clock_gettime(clock) + seconds, -1.0
            while before < (now := time.clock_gettime(clock)) < end:
                before = now
                time.sleep(0.05)

        def measure(case: str, first: int, second: int) -> None:
            """The second answer comes while the round for the first may be under way."""
            for number in (first, second):
                pause(chance.uniform(0, LONGEST_PAUSE))
                answer(number)
            start = time.clock_gettime(clock)
            project.wait()
            waits[case].append(time.clock_gettime(clock) - start)

        project.wait()
        for _ in range(ANSWERS):
            measure("while the encoder reads", *project.next_texts(2))
        for number in project.next_texts(60):
            answer(number)
        pause(60)
        for _ in range(ANSWERS // 2):
            measure("once it has read", *project.next_texts(2))
        for word in ("card", "transfer", "cash"):
            hits = project.search(word).hits
            pause(2)  # for reading them
            measure("search hits", hits[0].text, hits[1].text)
    return [
        {"case": case, "answers": len(some), "median": f"{np.median(some):.2f}", "most": f"{max(some):.2f}"}
        for case, some in waits.items()
    ]
