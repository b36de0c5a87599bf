"""Parts that give scores only, and so can run beside other jobs."""
