# The full protocol, read from the records. A random sample of them is trained again and replayed on this machine.
like: paper
only_checks: true
