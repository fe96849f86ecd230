# With no version, and with every default.
annotator: {}
