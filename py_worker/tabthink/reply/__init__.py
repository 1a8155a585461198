"""Requests, the pieces of a reply, and the accumulator that joins them."""
