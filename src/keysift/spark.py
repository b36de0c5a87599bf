"""Predict and train on Apache Spark's DataFrames. It needs the extra `spark`."""

from keysift.core.extras import require

require("spark", "keysift.spark")

from keysift.apps.spark.predict_frame import predict  # noqa: E402
from keysift.apps.spark.train_frame import train  # noqa: E402

__all__ = ["predict", "train"]
