"""Classifiers, which name an animal's taxon from its frames."""
