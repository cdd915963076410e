"""What a person looks at and asks: one page over the store, its API, searches, reports and exports."""
