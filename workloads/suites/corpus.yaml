summary: The corpus's programs under 3,000 instruction faults each; the predictor's labels

defaults: {command: inject, trials: 3000}

entries:
  # dense
  - {workload: "corpus:lu_solve"}
  # dynamic
  - {workload: "corpus:edit_distance"}
  # graphs
  - {workload: "corpus:dijkstra"}
  # hashing
  - {workload: "corpus:crc32"}
  # montecarlo
  - {workload: "corpus:option_price"}
  # pde
  - {workload: "corpus:heat"}
  # sorting
  - {workload: "corpus:heapsort"}
  - {workload: "corpus:list_merge"}
  - {workload: "corpus:quicksort"}
  # sparse
  - {workload: "corpus:conjugate_gradient"}
