"""Funds among their members: the model is fitted without them, and they are then added as mixes."""
