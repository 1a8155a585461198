"""The conversation tree, running replies, saving, recovery, import and export. Knows no tensors."""
