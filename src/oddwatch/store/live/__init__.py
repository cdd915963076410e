"""What a watch keeps in its data folder."""
