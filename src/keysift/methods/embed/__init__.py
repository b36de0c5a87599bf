"""The method embed: a frozen encoder and a linear head on the key sentences."""
