"""Weights and other labelled matrices, as netCDF files and Zarr stores."""
