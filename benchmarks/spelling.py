"""What parts of words gain, beside TF-IDF on words, word pairs and character n-grams."""

from statistics import mean
from typing import Any

import keysift
from benchmarks.bench import Bench
from benchmarks.data import MULTI_LABEL_SETS, SPACELESS_SETS, SPELLING_SETS, Split
from benchmarks.markdown import Row, percent, points, print_table

COSTS = (0.03, 0.1, 0.3, 1, 3)
FOLDS = 3
SAMPLED_SETS, SAMPLE_ROWS = ["imdb"], 5000  # the peer is too slow on all their rows


def tfidf_labels(train: Split, texts: list[str], name: str) -> list[Any]:
    """With the cost that does best on folds of the training rows."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_union
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    characters = {"analyzer": "char_wb", "ngram_range": (2, 5)}
    if name in SPACELESS_SETS:
        characters = {"analyzer": "char", "ngram_range": (1, 3)}
    features = make_union(
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)),
        TfidfVectorizer(sublinear_tf=True, min_df=2, **characters),
    )
    folds = KFold(FOLDS, shuffle=True, random_state=0)
    svm = LinearSVC(random_state=0, tol=0.01)
    known, new = features.fit_transform(train.texts), features.transform(texts)
    if name not in MULTI_LABEL_SETS:
        return list(GridSearchCV(svm, {"C": COSTS}, cv=folds).fit(known, train.labels).predict(new))
    columns = MultiLabelBinarizer()
    search = GridSearchCV(OneVsRestClassifier(svm), {"estimator__C": COSTS}, cv=folds, scoring="f1_micro")
    return list(
        columns.inverse_transform(search.fit(known, columns.fit_transform(train.labels)).predict(new))
    )


def scores(truth: list[Any], predicted: list[Any]) -> tuple[float, float]:
    """Micro-F1, which with one label a text is the accuracy, and macro-F1."""
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    if isinstance(truth[0], list):
        columns = MultiLabelBinarizer().fit([*truth, *predicted])
        truth, predicted = columns.transform(truth), columns.transform(predicted)
    return f1_score(truth, predicted, average="micro"), f1_score(truth, predicted, average="macro")


def run(bench: Bench) -> None:
    rows: list[Row] = []
    leads = []
    for name in bench.among(SPELLING_SETS):
        train, test = bench.data.train_and_test(name)
        if name in SAMPLED_SETS:
            train, test = train.sample(SAMPLE_ROWS, seed=0), test.sample(SAMPLE_ROWS, seed=0)
        model, without = keysift.train(*train), keysift.train(*train, settings={"parts": "ignore"})
        theirs = tfidf_labels(train, test.texts, name)
        (ours, our_macro), (plain, _), (peer, peer_macro) = (
            scores(test.labels, labels)
            for labels in (model.predict(test.texts), without.predict(test.texts), theirs)
        )
        leads.append(ours - peer)
        rows.append(
            {
                "set": name,
                "keysift": percent(ours),
                "parts": model.settings["parts"],
                "without parts": percent(plain),
                "TF-IDF with characters": percent(peer),
                "lead": points(ours - peer),
                "lead in macro-F1": points(our_macro - peer_macro),
            }
        )
    print_table("Test accuracy (micro-F1 with several labels a text), in percent:", rows)
    if leads:
        print(f"\nThe mean lead is {points(mean(leads))}.")
