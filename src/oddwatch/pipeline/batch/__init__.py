"""Many cameras, or one long archive, on a Dask cluster."""
