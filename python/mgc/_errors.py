class InputError(ValueError):
    """A fault in a file, a setting or a model. The message names it, the cause and what to do."""

    __module__ = "mgc"
