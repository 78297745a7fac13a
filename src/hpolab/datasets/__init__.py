"""Files in; runs and arrays out."""
