"""Predict and train on Apache Spark's DataFrames. It needs the extra `spark`."""

from importlib.util import find_spec

from keysift.errors import KeysiftError

if not all(map(find_spec, ("pyspark", "pyarrow", "pandas"))):
    raise KeysiftError('keysift.spark needs PySpark and more. Run: pip install "keysift[spark]"')

from keysift.spark.prediction import predict
from keysift.spark.training import train

__all__ = ["predict", "train"]
