summary: ALBERTA's protocol; give --workload model:NAME, --images DIR and -n (the paper has 102400)

defaults:
  range: profiled

entries:
  # Vulnerability analysis, in fp32, and selective duplication.
  - {command: verify}
  - {command: inject, protect: duplicate}
  - {command: bench, protect: duplicate}

  # The paper's detector: fp16, fp64 checksums of whole rows, and a normal fit for each layer. Its
  # 99.99% for a row is about 0.99 for an inference of 10,000 rows.
  - command: inject
    dtype: fp16
    protect: checksum
    checksum-precision: fp64
    checksum-tiles: 1
    threshold: normal
    false-alarm-rate: 0.99
    correct: none

  # Ours, on the same faults, with the cost of protection and of one replay.
  - {command: inject, dtype: fp16, protect: checksum}
  - {command: bench, dtype: fp16, protect: checksum, correct: replay}
