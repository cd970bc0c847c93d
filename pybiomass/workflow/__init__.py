"""The models that users hold, and the public steps that join readers, imaging and statistics."""
