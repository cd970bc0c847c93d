"""The bridges to R."""
