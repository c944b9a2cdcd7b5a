"""With this folder on PYTHONPATH, a server's training runs take seconds. They learn little."""

import sys
from dataclasses import replace

if "training.jobs.child" in sys.orig_argv and "run" in sys.orig_argv:
    from training.learning import adaptation

    light = {"batch": 4, "learning_rate": 1e-5}
    adaptation.FIRST_NETWORK = replace(adaptation.FIRST_NETWORK, **light)
    adaptation.LATER_NETWORKS = replace(adaptation.LATER_NETWORKS, steps=20, **light)
    adaptation._RENDERED_SCENES = 1
