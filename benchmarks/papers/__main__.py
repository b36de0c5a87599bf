"""`make papers DATA=data` trains the two papers' models and writes this page.
[The papers](../../docs/method/papers.md) says what the tables show. Each finished trial is a line of
`benchmarks/papers/trials.jsonl` and is not trained again, so remove that file to start anew. That takes
many hours on a CPU. `ARGS="--only imdb/han"` trains one cell, and `ARGS=--speed` times LE-HAM.

Each figure is one run with seed 0, in percent. Its 95% interval is about half a point each way on imdb, 2 to
3 points on most other sets, and 4 to 6 on sparse_amazon_fine_food_binary and movie_rationales. Settings
were chosen on the validation rows, which are held out of the training split. A method has its defaults
and random word vectors unless this page says otherwise. So `bert` is `google-bert/bert-base-uncased`, which
reads the first 510 tokens. "bert, MiniLM" is `all-MiniLM-L6-v2` with mean pooling.

- **Kotlyarova** names neither her split nor her vectors. We use the input table of `all-MiniLM-L6-v2`,
  reduced to 100 dimensions. Whether it is frozen is chosen once, on `cnn`'s first epoch. The models keep her
  limits (1,000 words; for HAN, 15 sentences of 100 words). They train for at most three epochs, with a
  learning rate of 0.002 and dropout of 0.1. shuffled_imdb deals the same 50,000 reviews into random halves.
- **Min** filtered his sets by hand and did not publish them, so only the order of the models can be compared.
  amazon_cat is cut to his four classes. His binary set has 1 or 2 stars against 4 or 5; ours has five stars
  against the rest, which is harder. ag_news_in_imdb is our own making: each news item is buried among 30
  sentences of film reviews. It is cut to 2,000 training and 1,000 test texts.
- **The sparse sets** keep a review if it has at least four sentences and one or two of them hold a cue
  word of its label. A cue is in at least five of a label's reviews, and is four times as common there as in
  the others. Cues are counted in the training reviews that are too short to be kept. A split keeps at most
  2,500 reviews. The filter uses the test labels, and favours models that match words over `bert`.
- **LE-HAM's** adaptive row is the best of 14 trials by validation, and its other rows share those settings.
  Its label list is the label names alone, or 10, 40 or 160 mined words a label, or a curated list. The
  curated lists start from Min's table 5.3, and the rest of their words are model-written. For each list,
  `h` (0.8 or 0.2), `m1` (25 or 5) and `m2` (10 or 3) are chosen one after another.
- **Agreement** is the share of movie_rationales' test reviews whose first key sentence overlaps a passage
  that people marked as evidence. There the word-based models start from the MiniLM vectors.
"""

import argparse
import io
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.data import DataFolder
from benchmarks.pages import REPOSITORY, write_page
from benchmarks.papers.tables import SPEED, Tables
from benchmarks.papers.trials import PaperTrials, splits
from benchmarks.trial_log import TrialLog


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description="Reproduce the two papers.")
    add, stored = parser.add_argument, Path(__file__).with_name("trials.jsonl")
    add("data", type=Path, metavar="DATA")
    add("-o", "--output", type=Path, metavar="FOLDER", help="write FOLDER/papers.md, instead of printing it")
    add("--trials", type=Path, default=stored, metavar="FILE", help="keeps the finished trials")
    add("--only", nargs="*", default=["*"], metavar="SET/ROW", help="train only these, such as imdb/han")
    add("--speed", action="store_true", help="time LE-HAM's training anew; it needs an idle machine")
    add("--threads", type=int)
    options = parser.parse_args(arguments)
    data, log = DataFolder(options.data), TrialLog(options.trials)
    if options.speed:
        from benchmarks.papers.leham_speed import training_rates

        log.time_anew(SPEED, lambda: training_rates(splits(data, SPEED["set"])[0]))
    trials = PaperTrials(data, log, REPOSITORY / ".papers", options.threads, may_train=True)
    with redirect_stdout(io.StringIO()) as tables:
        Tables(trials, options.only).print_all()
    path = options.output and options.output / "papers.md"
    write_page(path, "The papers' tables", __doc__, log.stamp(), tables.getvalue())


if __name__ == "__main__":
    main()
