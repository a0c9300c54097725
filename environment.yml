# The exact versions that `run.py` and the offline installer set up. pyproject.toml has the ranges that the wheel accepts.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - r-base=4.5.3
  - r-geepack=1.3.13
  - r-emmeans=2.0.4  # for the tests
  - r-gee=4.13_29  # for the benchmarks
  - rpy2=3.6.8  # [unix]
  - pyside6=6.11.2
  - numpy=2.5.4
  - scipy=1.18.1
  - pandas=3.0.6
  - pyarrow=25.0.0
  - matplotlib-base=3.11.2
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - markdown-it-py==4.4.0
      - msgspec==0.23.0
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
      - python-docx==1.2.0
      - threadpoolctl==3.8.0
      - typst==0.15.2
      - xlsxwriter==3.3.8
