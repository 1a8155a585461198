"""From a conversation to tokens and back: the vocabulary, the chat template, the prompt and tool formats."""
