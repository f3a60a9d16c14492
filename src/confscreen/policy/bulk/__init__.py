"""A file of questions through a policy, as a job that can be stopped and resumed."""
