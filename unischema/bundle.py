"""Where `app.py`, `pages/`, `data/` and the Streamlit settings are."""

from pathlib import Path


def bundled(*parts: str) -> Path:
    """The path of a shipped file: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_bundle"
    return (installed if installed.is_dir() else package.parent).joinpath(*parts)
