"""The embedding model: for search by meaning, and for `/v1/embeddings`. In the browser, this is a wheel of its own."""
