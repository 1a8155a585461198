"""From prompts to text, for many replies at once: the scheduler, its sequences, and their cache."""
