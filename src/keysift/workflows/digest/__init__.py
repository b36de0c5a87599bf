"""What people say, by theme: proposed themes, their counts, and quotes."""
