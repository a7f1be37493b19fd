"""Where the jobs of a batch run: in worker processes on this machine, or on a Dask cluster."""
