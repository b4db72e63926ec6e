summary: The eight HPC kernels under both protections; faults on the small presets, times on the large

entries:
  - {command: verify, workload: "cg:large"}
  - {command: inject, workload: cg, protect: invariant}
  - {command: inject, workload: cg, protect: duplicate}
  - {command: bench, workload: "cg:large", protect: invariant}
  - {command: bench, workload: "cg:large", protect: duplicate}

  - {command: verify, workload: "stencil:large"}
  - {command: inject, workload: stencil, protect: invariant}
  - {command: inject, workload: stencil, protect: duplicate}
  - {command: bench, workload: "stencil:large", protect: invariant}
  - {command: bench, workload: "stencil:large", protect: duplicate}

  - {command: verify, workload: "fft:large"}
  - {command: inject, workload: fft, protect: invariant}
  - {command: inject, workload: fft, protect: duplicate}
  - {command: bench, workload: "fft:large", protect: invariant}
  - {command: bench, workload: "fft:large", protect: duplicate}

  - {command: verify, workload: "lu:large"}
  - {command: inject, workload: lu, protect: invariant}
  - {command: inject, workload: lu, protect: duplicate}
  - {command: bench, workload: "lu:large", protect: invariant}
  - {command: bench, workload: "lu:large", protect: duplicate}

  - {command: verify, workload: "nbody:large"}
  - {command: inject, workload: nbody, protect: invariant}
  - {command: inject, workload: nbody, protect: duplicate}
  - {command: bench, workload: "nbody:large", protect: invariant}
  - {command: bench, workload: "nbody:large", protect: duplicate}

  - {command: verify, workload: "kmeans:large"}
  - {command: inject, workload: kmeans, protect: invariant}
  - {command: inject, workload: kmeans, protect: duplicate}
  - {command: bench, workload: "kmeans:large", protect: invariant}
  - {command: bench, workload: "kmeans:large", protect: duplicate}

  - {command: verify, workload: "bfs:large"}
  - {command: inject, workload: bfs, protect: invariant}
  - {command: inject, workload: bfs, protect: duplicate}
  - {command: bench, workload: "bfs:large", protect: invariant}
  - {command: bench, workload: "bfs:large", protect: duplicate}

  - {command: verify, workload: "blackscholes:large"}
  - {command: inject, workload: blackscholes, protect: invariant}
  - {command: inject, workload: blackscholes, protect: duplicate}
  - {command: bench, workload: "blackscholes:large", protect: invariant}
  - {command: bench, workload: "blackscholes:large", protect: duplicate}
