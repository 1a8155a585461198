"""Questions built from parts: givens, sets of numbers, and operations on them.

`grammar` and `parser` turn the words into trees, and load no SymPy. `judge` works a tree out.
"""
