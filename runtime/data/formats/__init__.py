"""One module per file format, with its reader, its writer or both."""
