"""Readable names for groups of texts, shared by the digest and by discover."""
