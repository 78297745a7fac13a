from hpolab.cli import main

raise SystemExit(main())
