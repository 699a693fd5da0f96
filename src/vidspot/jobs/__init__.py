"""Run one job on many videos: here, in processes of their own, or on a Dask cluster."""

from vidspot.jobs.job import Job
from vidspot.jobs.running import Tally, Videos, named_paths, run_on_each, running_on

__all__ = ["Job", "Tally", "Videos", "named_paths", "run_on_each", "running_on"]
