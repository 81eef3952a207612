# conda env create -f environment.yml && conda activate workbench && workbench lab
name: workbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # The same tested versions as `make lab`.
  - pip:
      - -c constraints.txt
      - -e .[pretrained]
