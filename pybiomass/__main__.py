from pybiomass.cli import main

raise SystemExit(main())
