"""What `fedshift doctor` looks at."""
