"""The published models, in PyTorch. They need the extra `nets`."""
