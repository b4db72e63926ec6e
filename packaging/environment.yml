variables:
  # nvcc would otherwise take the system's compiler, and with it the system's glibc.
  CUDAHOSTCXX: x86_64-conda-linux-gnu-c++
