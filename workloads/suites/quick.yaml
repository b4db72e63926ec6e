summary: GEMM shapes, the synthetic ViTs and the HPC kernels, in all three variants; under a minute

defaults:
  synthetic-images: 5

entries:
  - {command: verify, workload: "gemm:deit-tiny", protect: checksum}
  - {command: inject, workload: "gemm:deit-tiny", protect: checksum, trials: 3000}
  - {command: bench, workload: "gemm:deit-tiny", protect: checksum, seconds: 0.3}

  - {command: verify, workload: "model:synthetic/deit-tiny", protect: checksum}
  - {command: inject, workload: "model:synthetic/deit-tiny", protect: checksum, trials: 500}
  - {command: bench, workload: "model:synthetic/deit-tiny", protect: checksum, seconds: 1}

  # Fifteen times the work of deit-tiny, so only the last block, where trials are short.
  - {command: inject, workload: "model:synthetic/vit-base", protect: checksum, trials: 40, sites: "blocks.11.*", synthetic-images: 3}

  - {command: inject, workload: cg, protect: invariant, trials: 100}
  - {command: inject, workload: stencil, protect: invariant, trials: 100}
  - {command: inject, workload: fft, protect: invariant, trials: 100}
  - {command: inject, workload: lu, protect: invariant, trials: 100}
  - {command: inject, workload: nbody, protect: invariant, trials: 100}
  - {command: inject, workload: kmeans, protect: invariant, trials: 100}
  - {command: inject, workload: bfs, protect: invariant, trials: 100}
  - {command: inject, workload: blackscholes, protect: invariant, trials: 100}
  - {command: bench, workload: stencil, protect: invariant, seconds: 0.2}
