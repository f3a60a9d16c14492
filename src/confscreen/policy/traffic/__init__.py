"""A stream of decisions: as rows of a results file, and watched for a shift."""
