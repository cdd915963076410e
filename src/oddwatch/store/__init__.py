"""What is kept on disk: each camera's database, model files and migrations."""
