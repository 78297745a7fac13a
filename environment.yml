# For conda users. The versions are those of requirements.lock, as in .venv.
name: hpolab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - c-compiler  # py-earth2 is built from its source.
  - pip
  - pip:
      - --requirement requirements.lock
      - --editable .
