"""Bias, coverage, significance and performance of a series of returns."""
