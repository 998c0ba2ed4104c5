"""Saved data sets, runs and judgments, and the jobs that are running."""

from unischema.workspace.records import Dataset, Run
from unischema.workspace.store import Workspace, default_folder

__all__ = ["Dataset", "Run", "Workspace", "default_folder"]
