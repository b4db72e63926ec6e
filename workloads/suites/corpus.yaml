summary: The corpus's programs under 3,000 instruction faults each; the predictor's labels

defaults: {command: inject, trials: 3000}

entries:
  # compression
  - {workload: "corpus:delta_audio"}
  - {workload: "corpus:huffman"}
  - {workload: "corpus:lzw"}
  - {workload: "corpus:range_coder"}
  - {workload: "corpus:sliding_window"}
  # dense
  - {workload: "corpus:cholesky"}
  - {workload: "corpus:covariance"}
  - {workload: "corpus:jacobi_rotations"}
  - {workload: "corpus:least_squares"}
  - {workload: "corpus:lu_solve"}
  - {workload: "corpus:matrix_product"}
  - {workload: "corpus:newton_inverse"}
  - {workload: "corpus:power_method"}
  - {workload: "corpus:tensor_rotation"}
  # dynamic
  - {workload: "corpus:edit_distance"}
  - {workload: "corpus:knapsack"}
  - {workload: "corpus:matrix_chain"}
  - {workload: "corpus:partitions"}
  - {workload: "corpus:time_warp"}
  - {workload: "corpus:viterbi"}
  # geometry
  - {workload: "corpus:convex_hull"}
  - {workload: "corpus:great_circle"}
  - {workload: "corpus:mesh_volume"}
  - {workload: "corpus:ray_caster"}
  - {workload: "corpus:voronoi"}
  # graphs
  - {workload: "corpus:all_pairs"}
  - {workload: "corpus:breadth_first"}
  - {workload: "corpus:dijkstra"}
  - {workload: "corpus:maximum_flow"}
  - {workload: "corpus:page_rank"}
  - {workload: "corpus:spanning_tree"}
  - {workload: "corpus:strong_components"}
  # hashing
  - {workload: "corpus:bloom_filter"}
  - {workload: "corpus:crc32"}
  - {workload: "corpus:cuckoo"}
  - {workload: "corpus:sha1"}
  - {workload: "corpus:word_count"}
  # images
  - {workload: "corpus:block_transform"}
  - {workload: "corpus:denoise"}
  - {workload: "corpus:edge_finder"}
  - {workload: "corpus:median_filter"}
  # learning
  - {workload: "corpus:clustering"}
  - {workload: "corpus:neighbour_vote"}
  - {workload: "corpus:perceptron"}
  # montecarlo
  - {workload: "corpus:annealing"}
  - {workload: "corpus:ising"}
  - {workload: "corpus:option_price"}
  - {workload: "corpus:quasi_integral"}
  - {workload: "corpus:shielding"}
  # numbers
  - {workload: "corpus:block_cipher"}
  - {workload: "corpus:pi_digits"}
  - {workload: "corpus:prime_sieve"}
  # ode
  - {workload: "corpus:kepler_orbit"}
  - {workload: "corpus:predator_prey"}
  - {workload: "corpus:shooting"}
  - {workload: "corpus:spring_chain"}
  - {workload: "corpus:stiff_kinetics"}
  # parsing
  - {workload: "corpus:calculator"}
  - {workload: "corpus:chart_parser"}
  - {workload: "corpus:json_tree"}
  - {workload: "corpus:pattern_match"}
  - {workload: "corpus:stack_machine"}
  # particles
  - {workload: "corpus:gravity"}
  - {workload: "corpus:molecular_dynamics"}
  - {workload: "corpus:plasma"}
  # pde
  - {workload: "corpus:acoustic_wave"}
  - {workload: "corpus:alternating_lines"}
  - {workload: "corpus:finite_elements"}
  - {workload: "corpus:heat"}
  - {workload: "corpus:lattice_boltzmann"}
  - {workload: "corpus:multigrid"}
  - {workload: "corpus:resonant_cavity"}
  - {workload: "corpus:shock_tube"}
  # signal
  - {workload: "corpus:all_pass"}
  - {workload: "corpus:fourier"}
  - {workload: "corpus:kalman"}
  - {workload: "corpus:linear_prediction"}
  - {workload: "corpus:low_pass"}
  - {workload: "corpus:wavelet"}
  # sorting
  - {workload: "corpus:heapsort"}
  - {workload: "corpus:list_merge"}
  - {workload: "corpus:quicksort"}
  - {workload: "corpus:radix_sort"}
  - {workload: "corpus:shell_sort"}
  # sparse
  - {workload: "corpus:band_solver"}
  - {workload: "corpus:conjugate_gradient"}
  - {workload: "corpus:gauss_seidel"}
  - {workload: "corpus:lanczos"}
  - {workload: "corpus:minimal_residual"}
  - {workload: "corpus:sparse_square"}
  # strings
  - {workload: "corpus:aho_corasick"}
  - {workload: "corpus:base64"}
  - {workload: "corpus:horspool"}
  - {workload: "corpus:prefix_search"}
  - {workload: "corpus:suffix_array"}
  # trees
  - {workload: "corpus:avl_tree"}
  - {workload: "corpus:bit_trie"}
  - {workload: "corpus:event_queue"}
  - {workload: "corpus:fenwick"}
  - {workload: "corpus:kd_tree"}
