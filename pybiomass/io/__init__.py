"""Device exports, users' sheets and model files."""
