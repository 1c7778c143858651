import sys

from historian.cli.main import main

sys.exit(main())
