"""`audit`: find wrong labels."""
