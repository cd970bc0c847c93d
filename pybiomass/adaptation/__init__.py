"""Carrying a model that looks at images to a new device, and inspecting what it sees there."""
