"""The drift model on the wafer-polishing data. Notebook 06."""
