"""Image files as arrays. Whatever looks at an image gets it from `read_image`, so that all see the same pixels."""

from pybiomass.io.images.decoding import read_image
from pybiomass.io.images.formats import IMAGE_SUFFIXES, UNREAD_SUFFIXES, report_unread, without_converted
from pybiomass.io.images.levels import brightened, is_dark
from pybiomass.io.images.tiff import is_stack

__all__ = [
    "IMAGE_SUFFIXES",
    "UNREAD_SUFFIXES",
    "brightened",
    "is_dark",
    "is_stack",
    "read_image",
    "report_unread",
    "without_converted",
]
