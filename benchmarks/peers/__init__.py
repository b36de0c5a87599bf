"""What people use today, each with the settings that it chooses on its training rows."""
