"""Jobs that take several trainings or predictions."""
