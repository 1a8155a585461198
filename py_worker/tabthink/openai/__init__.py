"""OpenAI's shapes, to and from ours, for the server and the tab alike. Nothing here knows of HTTP libraries."""
