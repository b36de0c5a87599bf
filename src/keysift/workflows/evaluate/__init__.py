"""`evaluate`: a model's scores, and the rows behind them."""
