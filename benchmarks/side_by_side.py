"""Time keysift's calls beside fastText's, and beside another checkout's."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench
from benchmarks.markdown import Row, times
from benchmarks.measuring import Works, best_across_checkouts
from benchmarks.systems import FastText


def compared_calls(
    bench: Bench, works: Callable[[], Works], fasttext_works: Callable[[], Works]
) -> Iterator[tuple[str, float, Row]]:
    """Each call's name, its seconds, and the cells that compare it."""
    sides = [(works, None), (fasttext_works, None)]
    if bench.against:
        sides.append((works, bench.against))
    ours, peer, *others = best_across_checkouts(sides, bench.repeats)
    for call, seconds in ours.items():
        ratios: Row = {"against fastText": times(peer[FastText.title] / seconds)}
        if others:
            ratios["against the other checkout"] = times(others[0][call] / seconds)
        yield call, seconds, ratios
