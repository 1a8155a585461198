"""From a conversation to streamed text. Knows no commands and no storage."""
