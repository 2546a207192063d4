"""The default model, one step a file. Arrays here are assets x dates, so that a group's rows lie together."""
