"""Which models there are, which of their files a device needs, and how they reach the disk."""
