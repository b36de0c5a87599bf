"""Users' tables in and out, and the model file. Importing this package loads nothing heavy."""
