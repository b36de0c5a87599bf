"""`compare`: several methods and a baseline on one split."""
