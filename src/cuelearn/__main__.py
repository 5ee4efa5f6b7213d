"""`python -m cuelearn`."""

from cuelearn.cli import main

raise SystemExit(main())
