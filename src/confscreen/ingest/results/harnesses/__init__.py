"""The logs of evaluation harnesses, one file each."""
