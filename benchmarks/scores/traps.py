"""Each trap is data that makes a classifier look better than it is, or fail without a word.

**A rare label.** One label of imdb is cut to a twentieth of the other, in the training and the test split.

**The printed score.** The cross-validated accuracy that `train` prints is set against the accuracy on the
test split, which is never changed. The first five cases of a set start from the same 1,500 training texts.

- *Near-copies*: each text is given three times, and each word of each copy is dropped with a chance of 15%.
- *A canned text*: one short reply, always with the same label, is added until it is a fifth of the rows.
- *A form letter*: the same, but each copy has its own made-up name and number.
- *Corrections*: the top 30 suggestions of `audit` are accepted unread, and passed as `corrections`.
- The test posts of 20newsgroups are later than its training posts. *Stripped* is
  `strip=["headers", "quotes", "signatures"]`. *Grouped* passes each post's subject line as `groups`.

**The promise behind `unsure`.** At the default `precision=0.9`, texts that are not `unsure` should be right
90% of the time or more. That holds only if new texts are drawn like the training texts. A text with several
labels is right if it gets all of them and no other.

**Unseen topics and off-topic text** should come out `unsure`. First, ten random labels are left out of
banking77, in three draws. Then the models of seven English sets each get up to 1,000 test texts of each of
the others. The two sets of Amazon reviews are not paired, nor are the two sets of news.

**Names alone.** The model gets up to 4,000 training texts with no labels, and the labels' names. Calibration
error is the mean gap between confidence and accuracy, over ten bins of confidence.

**Boilerplate.** The texts of nlbse24_issues are GitHub issues, each with its title. A sentence counts as a
line of the issue form if 15 training texts have it. The NLBSE'24 competition trains a model for each project.
It publishes a macro-F1 of 82.4 for SetFit, 79.2 for RoBERTa and 71.8 for fastText.
"""

import random
import re
from collections.abc import Iterator
from statistics import fmean
from string import ascii_lowercase

import keysift
from benchmarks.bench import Bench
from benchmarks.data import MULTI_LABEL_SETS, SINGLE_LABEL_SETS, Split, bury
from benchmarks.labelling.piles import bare_names, pile_of
from benchmarks.markdown import Row, percent, points, print_table
from benchmarks.scores import boilerplate

SEEDS = range(3)
COMMON_TO_RARE = 20
COPIES, DROPPED_WORDS = 3, 0.15
CANNED = "Thank you for your message. We will get back to you soon."
FORM_LETTER = "Dear {name}, your request {number} was received and is being handled."
BENT_ROWS, BENT_SETS, CORRECTIONS = 1500, ["amazon_fine_food_binary", "ag_news", "nlbse24_issues"], 30
NAMED_SETS = [
    "imdb",
    "20newsgroups",
    "amazon_cat",
    "ag_news",
    "banking77",
    "airline_reasons",
    "nlbse24_issues",
]
SMALL_DATA, SMALL_SETS = 250, ["imdb", "amazon_cat", "ag_news", "zh_hotel"]
HIDDEN_LABELS = 10
OFF_TOPIC_SET, NOISE_SET = "amazon_fine_food_binary", "imdb"
# A set for each subject, all in English: another language would be too easy to tell.
SUBJECT_SETS = ["imdb", "20newsgroups", "amazon_cat", OFF_TOPIC_SET, "ag_news", "banking77", "reuters21578"]
RELATED_SETS = [{"amazon_cat", OFF_TOPIC_SET}, {"ag_news", "reuters21578"}]
OFF_TOPIC_TEXTS = 1000
SUBJECT = re.compile(r"^Subject:(?:[ \t]*re:)*(.*)", re.MULTILINE | re.IGNORECASE)


def make_rare(split: Split, rare: object) -> Split:
    rare_rows = [row for row, label in enumerate(split.labels) if label == rare]
    common_rows = [row for row, label in enumerate(split.labels) if label != rare]
    kept = random.Random(0).sample(rare_rows, len(common_rows) // COMMON_TO_RARE)
    return split.take(sorted(common_rows + kept))


def rare_label_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(["imdb"]):
        train, test = bench.data.train_and_test(name)
        for rare in sorted(set(train.labels)):
            model = keysift.train(*make_rare(train, rare))
            report = model.evaluate(*make_rare(test, rare))
            yield {
                "rare label": f"{name}, {rare}",
                "macro-F1": percent(report.macro_f1),
                "its precision": percent(report.per_label[rare].precision),
                "its recall": percent(report.per_label[rare].recall),
                "accuracy": percent(report.accuracy),
                "balance chosen": model.info()["balance"],
            }


def with_near_copies(split: Split) -> Split:
    """Each text several times, with other words dropped from each copy, in random order."""
    chance = random.Random(0)

    def damaged(text: str) -> str:
        return " ".join(word for word in text.split() if chance.random() > DROPPED_WORDS)

    copies = Split([damaged(text) for text in split.texts * COPIES], split.labels * COPIES)
    return copies.shuffled()


def form_letters(count: int) -> list[str]:
    chance = random.Random(0)
    names = ["".join(chance.choices(ascii_lowercase, k=6)) for _ in range(count)]
    return [FORM_LETTER.format(name=name, number=chance.randrange(10_000)) for name in names]


def printed_row(case: str, models: list["keysift.Model"], test: Split) -> Row:
    reports = [model.evaluate(*test) for model in models]
    tested = fmean(report.accuracy for report in reports)
    of_sure = [report.sure_accuracy for report in reports if report.sure_accuracy is not None]
    row = {
        "training data": case,
        "printed": "too few rows",
        "test": percent(tested),
        "gap": "",
        "accuracy of the sure": percent(fmean(of_sure) if of_sure else None),
    }
    if any(model.validation is None for model in models):
        return row
    printed = fmean(model.validation.accuracy for model in models)
    return row | {"printed": percent(printed), "gap": points(printed - tested)}


def thread_of(post: str) -> str:
    subject = SUBJECT.search(post)
    return subject[1].strip().lower() if subject else post


def printed_score_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(BENT_SETS):
        train, test = bench.data.train_and_test(name)
        texts, labels = some = train.sample(BENT_ROWS, seed=0)
        canned, suspects = len(texts) // 4, keysift.audit(texts, labels).suspects[:CORRECTIONS]
        models = {
            f"{BENT_ROWS:,} texts": keysift.train(texts, labels),
            f"{COPIES} near-copies of each": keysift.train(*with_near_copies(some)),
            "a canned text": keysift.train(texts + [CANNED] * canned, labels + labels[:1] * canned),
            "a form letter": keysift.train(texts + form_letters(canned), labels + labels[:1] * canned),
            f"{CORRECTIONS} corrections": keysift.train(
                texts, labels, corrections={one.row: one.suggested for one in suspects}
            ),
        }
        yield from (printed_row(f"{name}, {case}", [model], test) for case, model in models.items())
    for name in bench.among(SMALL_SETS):
        train, test = bench.data.train_and_test(name)
        models = [keysift.train(*train.sample(SMALL_DATA, seed)) for seed in SEEDS]
        yield printed_row(f"{name}, {SMALL_DATA} texts, mean of {len(SEEDS)} draws", models, test)
    for name in bench.among(["20newsgroups"]):
        train, test = bench.data.train_and_test(name)
        grouped = {"groups": [thread_of(post) for post in train.texts]}
        stripped = {"strip": ["headers", "quotes", "signatures"]}
        yield printed_row(name, [bench.model(name)], test)
        for case, options in (
            ("grouped by subject", grouped),
            ("stripped", stripped),
            ("stripped and grouped", stripped | grouped),
        ):
            yield printed_row(f"{name}, {case}", [keysift.train(*train, **options)], test)


def unsure_row(case: str, report: "keysift.Report") -> Row:
    return {
        "test data": case,
        "accuracy": percent(report.accuracy),
        "sure": percent(1 - report.unsure_share),
        "accuracy of the sure": percent(report.sure_accuracy),
    }


def unsure_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among([*SINGLE_LABEL_SETS, *MULTI_LABEL_SETS]):
        yield unsure_row(name, bench.report(name))
    for name in bench.among(["banking77"] if bench.data.holds(NOISE_SET) else []):
        buried = bury(bench.data.split(name, "test"), bench.data.split(NOISE_SET, "test").texts)
        yield unsure_row(f"{name}, only the test buried in {NOISE_SET}", bench.model(name).evaluate(*buried))


def share_sure(model: "keysift.Model", texts: list[str]) -> float:
    return 1 - model.explain(texts).to_polars()["unsure"].mean()


def unseen_topic_row(train: Split, test: Split, off_topic: list[str], seed: int) -> Row:
    hidden = set(random.Random(seed).sample(sorted(set(train.labels)), HIDDEN_LABELS))
    known = set(train.labels) - hidden
    model = keysift.train(*train.where_label(known.__contains__))
    return {
        "draw": seed,
        "questions of known labels": percent(share_sure(model, test.where_label(known.__contains__).texts)),
        "questions of the others": percent(share_sure(model, test.where_label(hidden.__contains__).texts)),
        "food reviews": percent(share_sure(model, off_topic)),
    }


def unseen_topic_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(["banking77"] if bench.data.holds(OFF_TOPIC_SET) else []):
        train, test = bench.data.train_and_test(name)
        off_topic = bench.data.split(OFF_TOPIC_SET, "test").texts
        yield from (unseen_topic_row(train, test, off_topic, seed) for seed in SEEDS)


def off_topic_rows(bench: Bench) -> Iterator[Row]:
    names, shares = bench.among(SUBJECT_SETS), []
    tests = {name: bench.data.split(name, "test") for name in names}
    for name in names:
        model = bench.model(name)
        others = {
            other: share_sure(model, tests[other].sample(OFF_TOPIC_TEXTS, seed=0).texts)
            for other in names
            if other != name and {name, other} not in RELATED_SETS
        }
        if others:
            shares += others.values()
            worst = max(others, key=others.__getitem__)
            yield {
                "model": name,
                "its own texts": percent(share_sure(model, tests[name].texts)),
                "off-topic texts": percent(fmean(others.values())),
                "most often": f"{worst}, {percent(others[worst])}",
            }
    if shares:
        mean = percent(fmean(shares))
        yield {
            "model": f"all {len(shares)} pairs",
            "its own texts": "",
            "off-topic texts": mean,
            "most often": "",
        }


def names_alone_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(NAMED_SETS):
        train, test = pile_of(bench.data, name), bench.data.split(name, "test")
        model = keysift.train(train.texts, keywords=bare_names(train))
        own, new = model.evaluate(*train), model.evaluate(*test)
        yield unsure_row(name, new) | {
            "calibration error": f"{new.calibration_error:.2f}",
            "on its own texts": f"{own.calibration_error:.2f}",
        }


def run(bench: Bench) -> None:
    print_table(f"One label cut to 1:{COMMON_TO_RARE}, in percent:", rare_label_rows(bench))
    print_table("The accuracy that `train` prints, against the test set's:", printed_score_rows(bench))
    print_table("The promise behind `unsure`, in percent:", unsure_rows(bench))
    print_table(
        f"banking77 without {HIDDEN_LABELS} of its labels: texts that come out sure, in percent:",
        unseen_topic_rows(bench),
    )
    print_table("Each model on the test texts of unrelated sets: sure, in percent:", off_topic_rows(bench))
    print_table("From the labels' names alone; in percent, but for the errors:", names_alone_rows(bench))
    print_table(f"Boilerplate in {boilerplate.ISSUES}, in percent:", boilerplate.issue_rows(bench))
