"""Maths in text -> a verdict. Knows no model, no chats and no browser.

`verdict`, `gate` and `arithmetic` are light. Only `answers` loads SymPy.
"""
