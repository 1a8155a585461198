"""What surrounds a code block in Run's sandbox. Each file is given to it as text, so none imports Tabthink."""
