"""The methods, which turn scanned texts into logits and evidence."""
