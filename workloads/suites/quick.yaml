summary: GEMM shapes and the synthetic ViTs, fault-free, injected and protected, in under a minute

defaults:
  protect: checksum

entries:
  - {command: verify, workload: "gemm:deit-tiny"}
  - {command: inject, workload: "gemm:deit-tiny", trials: 3000}
  - {command: bench, workload: "gemm:deit-tiny", seconds: 0.4}

  - {command: verify, workload: "model:synthetic/deit-tiny"}
  - {command: inject, workload: "model:synthetic/deit-tiny", trials: 500}
  - {command: bench, workload: "model:synthetic/deit-tiny", seconds: 1}

  - {command: inject, workload: "model:synthetic/vit-base", trials: 50}
