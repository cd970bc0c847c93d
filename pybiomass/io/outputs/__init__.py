"""What a command may replace: only results that pybiomass wrote, and that nobody has changed. Start at writer.py."""
