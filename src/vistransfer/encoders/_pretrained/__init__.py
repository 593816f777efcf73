"""Encoders whose weights come from the model hub."""

import os

# Footage is private, and both libraries report usage unless told otherwise. Each reads its switch
# as it is imported, and only this package imports them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
