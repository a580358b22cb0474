"""The adapter for R's scam and gamlss. Set RSCRIPT if Rscript is not on the path."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scenarios import Scenario

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


def run_peer(
    peer: str, scenario: Scenario, controls: pd.DataFrame, probes: pd.DataFrame
) -> tuple[pd.DataFrame, float]:
    """The probes' z, and R's CPU seconds without start-up or reading files."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("controls.csv", "probes.csv")]
        for frame, file in zip((controls, probes), files, strict=True):
            frame.to_csv(file, index=False)
        settings = [scenario.lowest, scenario.highest, scenario.better, scenario.age_effect]
        command = [RSCRIPT, Path(__file__).with_suffix(".R"), peer, *files, *map(str, settings)]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
    z = np.array(result.stdout.split()[-len(probes) :], float)
    return pd.DataFrame({"score_z": z}, index=probes.index), float(result.stderr.split()[-1])
