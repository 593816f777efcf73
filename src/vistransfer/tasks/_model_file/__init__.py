"""The model file: an ``.npz`` archive of plain arrays and one JSON manifest.

An estimator is stored as its name in ``states.toml``, its options and its fitted attributes.
Loading can therefore build only the classes listed there, and depends on no module path.
"""
