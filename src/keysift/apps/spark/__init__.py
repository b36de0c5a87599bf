"""Train and predict on Spark's DataFrames. `keysift.spark` is the public name."""
