"""This part checks that memory stays flat, and that time grows in step with the data.

A command's time includes start-up and is that of a single run. Its memory is the peak resident size of
the whole process. The part needs 4 GB of disk, and 6 GB of memory to make the Parquet file.

**A million texts.** Each text is made of the thirds of three imdb training reviews. One word in twenty is
then swapped or misspelt, so that new phrases keep coming. `keysift train` reads the texts from JSONL. They
hold no more knowledge than the real reviews, so the accuracy only shows that the model is sound.

**Large files.** The imdb test set is repeated, with each row's number added to its text, and
`keysift predict` labels it into the same format. The Parquet file has a single row group, which is the
hardest case. It is read with the extra `parquet`; without that, memory grows with the size of a row group.

**Awkward text.** The imdb model explains one text of 2 MB and one of 20 MB, on one thread. A ratio near 1
means that time grows in step with length.
"""

from benchmarks.bench import Bench
from benchmarks.markdown import print_table
from benchmarks.timed import awkward_text, large_files, million
from benchmarks.timed.saved_model import saved_model

SET = "imdb"


def run(bench: Bench) -> None:
    if SET not in bench.sets:
        return
    train, test = bench.data.train_and_test(SET)
    with saved_model(bench, SET) as model_path:
        print_table("Training on many texts:", million.rows(train, test, model_path.parent))
        print_table("`keysift predict` on a large file:", large_files.rows(test, model_path))
        print_table(
            "`explain(...).to_polars()` on one awkward text:",
            awkward_text.rows(test.texts, model_path, bench.repeats),
        )
