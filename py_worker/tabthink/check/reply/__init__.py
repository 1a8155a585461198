"""Finds the final answer in a reply. No SymPy."""
