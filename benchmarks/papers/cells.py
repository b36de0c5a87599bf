"""What is trained for each cell of the tables, and the papers' own figures."""

from typing import Any

from benchmarks.papers.trials import SPARSE_SETS, PaperTrials
from benchmarks.papers.words import CURATED
from benchmarks.trial_log import Result

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

KOTLYAROVA = {"cnn": 89.0, "deep-cnn": 90.3, "bilstm": 90.4, "attention-rnn": 90.4, "han": 90.4}
HER_LIMITS = {
    "bilstm": {"max_words": 1000},
    "attention-rnn": {"max_words": 1000},
    "han": {"max_sentences": 15, "max_sentence_words": 100},
}

MINS_SETS = ["amazon_cat", "amazon_fine_food_binary", "ag_news_in_imdb"]
# Table 5.4: Amazon product, and Amazon binary.
MIN = {
    "textcnn": (82.7, 80.7),
    "bilstm": (70.1, 72.6),
    "bigru": (67.4, 70.7),
    "bert": (89.3, 85.3),
    "leam": (85.6, 86.5),
    "leham, 1 sentence": (85.7, 82.3),
    "leham, 2 sentences": (87.5, 85.9),
    "leham, adaptive": (90.0, 88.4),
}
LABEL_LISTS = ["names", "mined", "curated"]
LEHAM_CHOICES = {"h": [0.2], "m1": [5], "m2": [3]}  # beside the paper's 0.8, 25 and 10
LIST_SIZES = [10, 160]  # beside the default of 40
MINILM_ROW, MINILM_SETTINGS = "bert, MiniLM", {"encoder": MINILM, "pooling": "mean"}
MINS_ROWS = [*MIN, "sift"]
MINS_ROWS.insert(MINS_ROWS.index("bert") + 1, MINILM_ROW)
RATIONALES_ROWS = ["sift", "leham", "leam", "han", "hlstm", "attention-rnn", "bilstm", "bigru", "textcnn"]
RATIONALES_ROWS += ["cnn", "deep-cnn", "bert", MINILM_ROW]

LONG_SETS = ["ag_news_in_imdb", "movie_rationales"]
# Would these cells gain from more training? (set, row, what is changed in the cell's settings).
TRAINING_LENGTHS = [
    *(
        (name, row, change)
        for name in LONG_SETS
        for row, changes in ((MINILM_ROW, [{"epochs": 1}, {}, {"epochs": 10}]), ("bert", [{"epochs": 1}, {}]))
        for change in changes
    ),
    *(
        ("ag_news_in_imdb", row, change)
        for row in ("bilstm", "bigru")
        for change in ({}, {"epochs": 20, "patience": 0})
    ),
    *(("imdb", "bilstm", change) for change in ({}, {"epochs": 30}, {"epochs": 8, "patience": 0})),
]
RECIPES = {"the defaults": {}, "1 epoch, batches of 16": {"epochs": 1, "batch_size": 16}}  # for MiniLM
SEEDS = range(5)


def plain(trials: PaperTrials, name: str, row: str, **changes: Any) -> Result:
    """With the method's defaults."""
    settings = (MINILM_SETTINGS if row == MINILM_ROW else {}) | changes
    return trials.run(name, row.partition(",")[0], **{"settings": settings} if settings else {})


def kotlyarova(trials: PaperTrials, name: str, method: str, **changes: Any) -> Result:
    if method == "sift":
        return trials.run(name, method)
    # Whether to freeze the vectors is decided once, on the quickest model's first epoch.
    pilot = trials.best("imdb", "cnn", {"vectors": MINILM, "settings": {"epochs": 1}}, {"freeze": [False]})
    settings = {"freeze": pilot["settings"]["freeze"], "dropout": 0.1, "learning_rate": 2e-3, "epochs": 3}
    return trials.run(name, method, vectors=MINILM, settings=settings | HER_LIMITS.get(method, {}) | changes)


def with_length(trials: PaperTrials, name: str, row: str, change: dict[str, Any]) -> Result:
    return (kotlyarova if name == "imdb" else plain)(trials, name, row, **change)


def with_seed(trials: PaperTrials, name: str, row: str, recipe: str, seed: int) -> Result:
    settings, method = MINILM_SETTINGS | RECIPES[recipe], row.partition(",")[0]
    return trials.run(name, method, settings=settings, **{"seed": seed} if seed else {})


def leham(trials: PaperTrials, name: str, label_list: str) -> Result:
    """With adaptive selection."""
    curated = CURATED[SPARSE_SETS.get(name, name)]
    options = {"names": {"settings": {"list_size": 0}}, "mined": {}, "curated": {"keywords": curated}}
    sizes = {"list_size": LIST_SIZES} if label_list == "mined" else {}
    return trials.best(name, "leham", options[label_list], sizes | LEHAM_CHOICES)


def mins(trials: PaperTrials, name: str, row: str) -> Result:
    if not row.startswith("leham"):
        return plain(trials, name, row)
    adaptive = max(
        (leham(trials, name, kind) for kind in LABEL_LISTS), key=lambda result: result["validation"]
    )
    if row.endswith("adaptive"):
        return adaptive
    settings = adaptive["options"].get("settings", {}) | {"select": int(row.split()[1])}
    return trials.run(name, "leham", **adaptive["options"] | {"settings": settings})


def rationales(trials: PaperTrials, name: str, row: str) -> Result:
    if row in ("sift", "leham", "bert", MINILM_ROW):  # these take no word vectors, or need none
        return plain(trials, name, row)
    return trials.run(name, row, vectors=MINILM, settings={"dim": 100})
