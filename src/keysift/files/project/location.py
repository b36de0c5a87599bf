"""Where a data file's project is kept."""

import os
from pathlib import Path

SUFFIX = ".keysift-project"


def project_path_for(data: str | os.PathLike[str]) -> Path:
    """Beside the data: feedback.xlsx.keysift-project."""
    whole = Path(data) if Path(data).name not in ("", "..") else Path(data).resolve()
    return whole.parent / (whole.name + SUFFIX)
