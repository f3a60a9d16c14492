"""Whether a policy still holds on new rows."""
