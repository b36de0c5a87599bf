"""The deep tier beside sift, the peers and the plain encoder."""
