"""A JSON Schema as an EBNF grammar over bytes, which XGrammar enforces in the browser.

XGrammar's web build has a converter of its own, but that aborts on a quote in a name.
"""
