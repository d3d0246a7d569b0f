"""What comes from and goes to users: tables, files and stored models."""
