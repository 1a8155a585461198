"""What steers a sequence while it is written, a file each. `Hook` in sequence.py is their protocol."""
