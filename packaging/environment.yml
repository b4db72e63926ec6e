# All that builds Faultline, for those who have no root. See docs/install.md.
name: faultline
channels:
  - conda-forge
  - nodefaults
dependencies:
  # What is built here runs on any Linux with this glibc or a later one.
  - sysroot_linux-64=2.28
  - gcc_linux-64=14
  - gxx_linux-64=14
  - cmake>=3.22
  - ninja
  - pkg-config

  - benchmark
  - glib
  - hdf5=1.14.*=nompi*
  - jansson
  - libcurl
  - libexif
  - libfyaml
  - libjpeg-turbo
  - liblapacke=*=*netlib # OpenBLAS would start threads of its own
  - libpng
  - libseccomp>=2.5.4
  - libsvm
  - libxgboost=*=cpu*
  - onednn=3.*=omp*
  - xxhash
  # The .pc files of GLib and libpng name these.
  - expat
  - zlib

  # For faultline-cc.
  - clang=19
  - llvmdev=19
  - llvm-openmp

  # For packaging/tarball.
  - jq
  - patchelf
variables:
  # nvcc would otherwise take the system's compiler, and with it the system's glibc.
  CUDAHOSTCXX: x86_64-conda-linux-gnu-c++
