summary: A few seconds of the nightly suite, for bench/nightly/gate

defaults: {jobs: 1, seconds: 0.3}

entries:
  - {command: verify, workload: "gemm:197x192x576", protect: checksum}
  - {command: inject, workload: "gemm:197x192x576", protect: checksum, trials: 3000}
  - {command: bench, workload: "gemm:197x192x576", protect: checksum}
  - {command: inject, workload: stencil, protect: invariant, trials: 50}
  - {command: bench, workload: stencil, protect: invariant}
