"""What deep and embed share: sift reads every text, and an encoder reads those that sift doubts."""
