"""From a probe and an item to the requests that a model gets."""
