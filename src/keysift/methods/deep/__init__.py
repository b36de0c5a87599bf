"""The deep tier: sift picks the sentences, and an encoder reads those of the texts that sift doubts."""
