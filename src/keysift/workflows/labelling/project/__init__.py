"""A labelling project: its texts, categories and answers, its retraining, and what it gives."""
