summary: For regression runs with ci/nightly; GEMMs, a synthetic ViT, the HPC kernels and the predictor

# Times are of one thread, which a busy machine disturbs least. On a quiet one, -j overrides that.
templates:
  - &bench {command: bench, jobs: 1, seconds: 0.5}
  - &vit {workload: "model:synthetic/deit-tiny", protect: checksum, synthetic-images: 5}

entries:
  - {command: verify, workload: "gemm:deit-tiny", protect: checksum}
  - {command: inject, workload: "gemm:deit-tiny", protect: checksum, trials: 50000}
  - {<<: *bench, workload: "gemm:deit-tiny", protect: checksum}
  - {command: verify, workload: "gemm:deit-tiny", protect: checksum, dtype: int8}
  - {command: inject, workload: "gemm:deit-tiny", protect: checksum, dtype: int8, trials: 20000}
  - {<<: *bench, workload: "gemm:197x768x768", protect: checksum, dtype: int8}
  - {command: inject, workload: "gemm:197x768x768", protect: checksum, dtype: bf16, trials: 20000}
  - {<<: *bench, workload: "gemm:197x768x768", protect: checksum, dtype: bf16}

  # Uniform faults do not depend on the activations, so the trials pair even if a change moves bits.
  - {<<: *vit, command: verify, crops: 50}
  - {<<: *vit, command: inject, sampling: uniform, trials: 3000}
  - {<<: [*vit, *bench], batch: 1, seconds: 1}

  - {command: verify, workload: cg}
  - {command: inject, workload: cg, protect: invariant, trials: 500}
  - {<<: *bench, workload: cg, protect: invariant}

  - {command: verify, workload: stencil}
  - {command: inject, workload: stencil, protect: invariant, trials: 500}
  - {<<: *bench, workload: stencil, protect: invariant}

  - {command: verify, workload: fft}
  - {command: inject, workload: fft, protect: invariant, trials: 500}
  - {<<: *bench, workload: fft, protect: invariant}

  - {command: verify, workload: lu}
  - {command: inject, workload: lu, protect: invariant, trials: 500}
  - {<<: *bench, workload: lu, protect: invariant}

  - {command: verify, workload: nbody}
  - {command: inject, workload: nbody, protect: invariant, trials: 500}
  - {<<: *bench, workload: nbody, protect: invariant}

  - {command: verify, workload: kmeans}
  - {command: inject, workload: kmeans, protect: invariant, trials: 500}
  # Its speed differs much between processes, so it needs many short rounds.
  - {<<: *bench, workload: kmeans, protect: invariant, set: n=512, seconds: 0.2}

  - {command: verify, workload: bfs}
  - {command: inject, workload: bfs, protect: invariant, trials: 500}
  - {<<: *bench, workload: bfs, protect: invariant}

  - {command: verify, workload: blackscholes}
  - {command: inject, workload: blackscholes, protect: invariant, trials: 500}
  - {<<: *bench, workload: blackscholes, protect: invariant}

  # The embedded predictor, against campaigns of the faults that it predicts.
  - {command: predict, workload: cg}
  - {command: inject, workload: cg, fault-in: instruction, trials: 200}
  - {command: predict, workload: stencil}
  - {command: inject, workload: stencil, fault-in: instruction, trials: 200}
  - {command: predict, workload: fft}
  - {command: inject, workload: fft, fault-in: instruction, trials: 200}
  - {command: predict, workload: lu}
  - {command: inject, workload: lu, fault-in: instruction, trials: 200}
  - {command: predict, workload: nbody}
  - {command: inject, workload: nbody, fault-in: instruction, trials: 200}
  - {command: predict, workload: kmeans}
  - {command: inject, workload: kmeans, fault-in: instruction, trials: 200}
  - {command: predict, workload: bfs}
  - {command: inject, workload: bfs, fault-in: instruction, trials: 200}
  - {command: predict, workload: blackscholes}
  - {command: inject, workload: blackscholes, fault-in: instruction, trials: 200}
  - {command: train, score: built-in, test: suite}
