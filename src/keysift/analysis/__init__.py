"""Questions about data and models that take more than one training or prediction to answer."""
