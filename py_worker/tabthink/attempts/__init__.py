"""Several attempts at one question, written together, and the vote on their final answers."""
