class UnsupportedError(ValueError):
    """The model is valid, but has something that covey cannot run exactly."""
