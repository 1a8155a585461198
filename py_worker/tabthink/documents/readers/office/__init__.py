"""Word documents and presentations, and the ZIP archives of XML in which Office and LibreOffice save files."""
