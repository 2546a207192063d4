"""The default model, one stage a file. Arrays here are assets x dates, so that a group's rows lie together."""
