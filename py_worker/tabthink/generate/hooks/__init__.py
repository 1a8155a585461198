"""What steers a reply while it is written, a file each. `Hook` in generation.py is their protocol."""
