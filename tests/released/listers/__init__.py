"""Each module lists one interface of the code as it is today."""
