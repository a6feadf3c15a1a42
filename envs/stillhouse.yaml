# For `--sdm conda`. stillhouse.post-deploy.sh installs the pins of the .txt files beside it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
