"""`python -m pybiomass` is the command line."""

from pybiomass.cli import main

raise SystemExit(main())
