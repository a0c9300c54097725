"""`python -m poisscal_gui [FILE]`."""

from poisscal_gui.app import main

raise SystemExit(main())
