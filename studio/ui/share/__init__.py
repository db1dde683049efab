"""The Share dialog, and a sheet for each way to share."""
