/* Copying and comparing rows that are picked by index. */
#include "kernels/cuda/team.cuh"

constexpr size_t LAUNCH_ROWS = FL_STAGING_SLOT_BYTES / sizeof(uint32_t);
constexpr size_t LARGEST_GRID_HEIGHT = 65535;

/* In kernels, `rows.index` is device memory. */
template <typename T> FL_INLINE T *row_at(fl_rows rows, unsigned row, size_t columns) {
    return (T *)rows.data + (rows.index ? rows.index[row] : row) * columns;
}

/* Long rows are shared among the blocks of a grid's column. */
template <typename T>
static __global__ void copy_rows(fl_rows to, fl_rows from, size_t rows, size_t columns) {
    const unsigned row = fl_team_row();
    if (row >= rows) {
        return;
    }
    T *__restrict__ target = row_at<T>(to, row, columns);
    const T *__restrict__ source = row_at<T>(from, row, columns);
    for (size_t column = blockIdx.y * blockDim.x + threadIdx.x; column < columns;
         column += (size_t)gridDim.y * blockDim.x) {
        target[column] = source[column];
    }
}

/* `T` is the unsigned type of an element's size. Without its sign, a NaN is above `largest`. */
template <typename T>
static __global__ void __launch_bounds__(FL_LARGEST_TEAM)
    compare_rows(uint8_t *flags, fl_rows left, fl_rows right, size_t rows, size_t columns,
                 T largest) {
    const unsigned row = fl_team_row();
    if (row >= rows) {
        return;
    }
    const T *left_row = row_at<T>(left, row, columns);
    const T *right_row = row_at<T>(right, row, columns);
    const T magnitude = (T)((T)-1 >> 1);
    unsigned found[2] = {};
    for (unsigned chunk = 0; fl_team_column(chunk) < columns; chunk++) {
        T ours[FL_CHUNK];
        T theirs[FL_CHUNK];
        fl_load_values(ours, left_row, fl_team_column(chunk), (unsigned)columns);
        fl_load_values(theirs, right_row, fl_team_column(chunk), (unsigned)columns);
#pragma unroll
        for (unsigned i = 0; i < FL_CHUNK; i++) {
            found[0] |= ours[i] != theirs[i];
            found[1] |= (ours[i] & magnitude) > largest;
        }
    }
    fl_team_reduce(FL_LARGEST, found);
    if (threadIdx.x == 0) {
        flags[row] = (uint8_t)(found[0] * FL_ROW_DIFFERS | found[1] * FL_ROW_HAS_NAN);
    }
}

/* Narrows `rows` to `count` rows from `first`, with any index moved to the device. */
static bool stage(fl_cuda *cuda, fl_rows *rows, size_t first, size_t count, size_t row_bytes) {
    if (!rows->index) {
        rows->data = (char *)rows->data + first * row_bytes;
        return true;
    }
    rows->index =
        (const uint32_t *)fl_cuda_stage(cuda, rows->index + first, count * sizeof(uint32_t));
    return rows->index != NULL;
}

template <typename T>
static void copy_as(fl_cuda *cuda, fl_rows to, fl_rows from, size_t rows, size_t row_bytes) {
    const size_t columns = row_bytes / sizeof(T);
    const dim3 block = fl_team_block(columns * FL_CHUNK);
    dim3 grid = fl_team_grid(rows, block);
    grid.y = (unsigned)fl_least(fl_runs(columns, (size_t)block.x * FL_THREAD_CHUNKS),
                                LARGEST_GRID_HEIGHT);
    FL_LAUNCH(copy_rows<T>, grid, block, cuda->stream, to, from, rows, columns);
    fl_check_launch(cuda);
}

void fl_cuda_copy_rows(fl_device *device, fl_rows to, fl_rows from, size_t rows, size_t row_bytes) {
    fl_cuda *cuda = fl_cuda_enter(device);
    const size_t addresses = (uintptr_t)to.data | (uintptr_t)from.data | row_bytes;
    const auto copy = addresses % sizeof(uint4) == 0      ? copy_as<uint4>
                      : addresses % sizeof(uint32_t) == 0 ? copy_as<uint32_t>
                                                          : copy_as<uint8_t>;
    for (size_t first = 0; cuda && row_bytes > 0 && first < rows; first += LAUNCH_ROWS) {
        const size_t count = fl_least(rows - first, LAUNCH_ROWS);
        fl_rows target = to;
        fl_rows source = from;
        if (!stage(cuda, &target, first, count, row_bytes) ||
            !stage(cuda, &source, first, count, row_bytes)) {
            return;
        }
        copy(cuda, target, source, count, row_bytes);
    }
}

template <typename T>
static void compare_as(fl_cuda *cuda, uint8_t *flags, fl_rows left, fl_rows right, size_t rows,
                       size_t columns, fl_dtype dtype) {
    /* Infinity saturates to the largest value in the types that lack it. */
    const T largest = (T)fl_dtype_encode(dtype, INFINITY);
    const dim3 block = fl_team_block(columns);
    FL_LAUNCH(compare_rows<T>, fl_team_grid(rows, block), block, cuda->stream, flags, left, right,
              rows, columns, largest);
    fl_check_launch(cuda);
}

void fl_cuda_compare_rows(fl_device *device, uint8_t *flags, fl_rows left, fl_rows right,
                          size_t rows, size_t columns, fl_dtype dtype) {
    fl_cuda *cuda = fl_cuda_enter(device);
    if (!cuda || !fl_countable(cuda, columns)) {
        return;
    }
    const size_t size = fl_dtype_size(dtype);
    const auto compare = size == 1   ? compare_as<uint8_t>
                         : size == 2 ? compare_as<uint16_t>
                         : size == 4 ? compare_as<uint32_t>
                                     : compare_as<uint64_t>;
    for (size_t first = 0; first < rows; first += LAUNCH_ROWS) {
        const size_t count = fl_least(rows - first, LAUNCH_ROWS);
        fl_rows ours = left;
        fl_rows theirs = right;
        if (!stage(cuda, &ours, first, count, columns * size) ||
            !stage(cuda, &theirs, first, count, columns * size)) {
            return;
        }
        compare(cuda, flags + first, ours, theirs, count, columns, dtype);
    }
}
