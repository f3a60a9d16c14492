"""The report and the brief, as pages that need no network."""
