"""Formulas as text. Nothing here loads SymPy, and only `syntax` and `typeset` load the parser."""
