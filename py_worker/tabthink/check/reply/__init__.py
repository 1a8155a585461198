"""Finds the final answer in a reply, and words the message that sends a finding back. No SymPy."""
