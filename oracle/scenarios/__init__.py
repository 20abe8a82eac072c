"""Settings as users store them: fields, format versions and migrations."""
