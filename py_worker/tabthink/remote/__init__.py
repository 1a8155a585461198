"""Replies from an OpenAI-compatible server."""
