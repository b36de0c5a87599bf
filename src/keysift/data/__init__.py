"""Rows as numbers: texts, labels, folds, times, shards and word vectors."""
