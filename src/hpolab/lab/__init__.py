"""What a notebook trains with: its settings, and many studies at once over stored trials."""
