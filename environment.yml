# For conda users. The versions are those of requirements.lock, as in .venv.
name: hpolab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11.5,<3.14
  - pip
  - pip:
      - --requirement requirements.lock
      - --editable .
