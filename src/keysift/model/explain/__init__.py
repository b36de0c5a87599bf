"""From a method's word and sentence weights to the key sentences and keywords that a person reads."""
