/* The kernels' GPU forms. One file, because most of nvcc's time goes to each file's headers. */
#include "workloads/hpc/common.h"
#include "workloads/hpc/matrix_market.h"

// NOLINTBEGIN(bugprone-suspicious-include)
namespace bfs {
#include "workloads/hpc/bfs.c"
}
namespace blackscholes {
#include "workloads/hpc/blackscholes.c"
}
namespace cg {
#include "workloads/hpc/cg.c"
}
namespace fft {
#include "workloads/hpc/fft.c"
}
namespace kmeans {
#include "workloads/hpc/kmeans.c"
}
namespace lu {
#include "workloads/hpc/lu.c"
}
namespace nbody {
#include "workloads/hpc/nbody.c"
}
namespace stencil {
#include "workloads/hpc/stencil.c"
}
// NOLINTEND(bugprone-suspicious-include)
