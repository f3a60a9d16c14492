"""Model files, prompts, engines and the reply store."""
