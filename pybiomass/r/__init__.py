"""The two bridges to R.

`reticulate` serves the R package, which calls Python. `embedded` lets Python call R, through rpy2. Both send tables as
the plain columns of `pybiomass.io.columns`, and models as the bytes of their files.
"""
