"""Learn from the answers, and choose the texts to ask next."""
