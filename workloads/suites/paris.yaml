summary: The PARIS paper's tables, from the stored programs and from the kernels as measured here

templates: # the speed table is for one core
  - &fast {command: inject, fault-in: instruction, jobs: 1}
  - &naive {command: inject, fault-in: instruction, jobs: 1, naive: true}

entries:
  - {command: predict, workload: "cg"}
  - {<<: *fast, workload: "cg"}
  - {<<: *naive, workload: "cg"}

  - {command: predict, workload: "stencil"}
  - {<<: *fast, workload: "stencil"}
  - {<<: *naive, workload: "stencil"}

  - {command: predict, workload: "fft"}
  - {<<: *fast, workload: "fft"}
  - {<<: *naive, workload: "fft"}

  - {command: predict, workload: "lu"}
  - {<<: *fast, workload: "lu"}
  - {<<: *naive, workload: "lu"}

  - {command: predict, workload: "nbody"}
  - {<<: *fast, workload: "nbody"}
  - {<<: *naive, workload: "nbody"}

  - {command: predict, workload: "kmeans"}
  - {<<: *fast, workload: "kmeans"}
  - {<<: *naive, workload: "kmeans"}

  - {command: predict, workload: "bfs"}
  - {<<: *fast, workload: "bfs"}
  - {<<: *naive, workload: "bfs"}

  - {command: predict, workload: "blackscholes"}
  - {<<: *fast, workload: "blackscholes"}
  - {<<: *naive, workload: "blackscholes"}

  - {command: predict, workload: "gemm:48x48x48"}
  - {<<: *fast, workload: "gemm:48x48x48"}
  - {<<: *naive, workload: "gemm:48x48x48"}

  # Small enough to try every fault.
  - {command: predict, workload: "gemm:2x2x2"}
  - {<<: *fast, workload: "gemm:2x2x2", exhaustive: true}
  - {<<: *naive, workload: "gemm:2x2x2"}

  - {command: train, data: built-in, test: [built-in, suite]}
