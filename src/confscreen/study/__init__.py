"""What a study is made of: config, items, probes, table schemas and imported results."""
