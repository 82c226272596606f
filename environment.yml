# In a checkout: conda env create -f environment.yml && conda activate ringpool
name: ringpool
channels: [conda-forge]
dependencies:
  - python >=3.14,<3.15
  - immutables # For Snakemake. pip would have to compile it.
  - pip
  - pip:
      - .
