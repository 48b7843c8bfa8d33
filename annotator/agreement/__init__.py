"""Agreement: of a round or a file, as figures, tables and downloads."""
