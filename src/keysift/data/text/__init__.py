"""The one scanner: texts to words, sentences and offsets."""
