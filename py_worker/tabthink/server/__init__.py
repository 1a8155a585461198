"""The built site, SSE and OpenAI's routes, over FastAPI."""
