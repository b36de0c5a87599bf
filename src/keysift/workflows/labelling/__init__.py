"""Get labels for texts that have none: the loop, its project, and suggested rows and keywords."""
