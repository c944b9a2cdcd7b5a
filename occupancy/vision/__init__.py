"""From pixels to slot readings. Imports neither Django nor torch."""

import os

# ONNX Runtime reports to Microsoft unless this is set when it starts. Its API cannot stop it all.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
