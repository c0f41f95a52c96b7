name: riskcurve
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake
  - make
  - ninja
  - eigen=3.4
  - fmt
  - gnuplot
  - libboost-devel
  - muparser
  - nlohmann_json
  - nlopt
  - r-dqrng  # for its copy of PCG's headers
  - tbb-devel
  - tomlplusplus
  - xxhash
  # The tests and the Python package
  - doctest
  - nanobind
  - numpy
  - pandas
  - pytest
  - python>=3.11
  - rapidcheck
  - scipy
