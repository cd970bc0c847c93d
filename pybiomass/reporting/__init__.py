"""The HTML report. `page.py` gathers what it shows, and each other module writes one or two of its sections."""
