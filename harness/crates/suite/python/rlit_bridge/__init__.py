"""Evaluates lit configs for rlit, and runs test formats that are written in Python."""
