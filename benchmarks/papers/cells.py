"""What is trained for each cell of the tables, and the papers' own figures."""

from benchmarks.papers.trials import SPARSE_SETS, Result, Trials
from benchmarks.papers.words import CURATED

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
BERT = {"encoder": MINILM, "pooling": "mean"}
SMALL_BERT = BERT | {"learning_rate": 2e-4, "batch_size": 16, "epochs": 1}


def kotlyarova(trials: Trials, method: str) -> Result:
    if method == "sift":
        return trials.run("imdb", method)
    # Whether to freeze the vectors is decided once, on the quickest model's first epoch.
    pilot = trials.best("imdb", "cnn", {"vectors": MINILM, "settings": {"epochs": 1}}, {"freeze": [False]})
    settings = {"freeze": pilot["settings"]["freeze"], "dropout": 0.1, "learning_rate": 2e-3, "epochs": 3}
    return trials.run("imdb", method, vectors=MINILM, settings=settings | HER_LIMITS.get(method, {}))


def leham(trials: Trials, name: str, label_list: str) -> Result:
    """With adaptive selection."""
    curated = CURATED[SPARSE_SETS.get(name, name)]
    options = {"names": {"settings": {"list_size": 0}}, "mined": {}, "curated": {"keywords": curated}}
    sizes = {"list_size": LIST_SIZES} if label_list == "mined" else {}
    return trials.best(name, "leham", options[label_list], sizes | LEHAM_CHOICES)


def mins(trials: Trials, name: str, row: str) -> Result:
    if row == "bert":
        return trials.run(name, row, settings=BERT if name in SPARSE_SETS else SMALL_BERT)
    if not row.startswith("leham"):
        return trials.run(name, row)
    adaptive = max(
        (leham(trials, name, kind) for kind in LABEL_LISTS), key=lambda result: result["validation"]
    )
    if row.endswith("adaptive"):
        return adaptive
    settings = adaptive["options"].get("settings", {}) | {"select": int(row.split()[1])}
    return trials.run(name, "leham", **adaptive["options"] | {"settings": settings})


def rationales(trials: Trials, method: str) -> Result:
    options = {"sift": {}, "leham": {}, "bert": {"settings": SMALL_BERT}}
    return trials.run(
        "movie_rationales", method, **options.get(method, {"vectors": MINILM, "settings": {"dim": 100}})
    )
