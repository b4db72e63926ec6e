#include "harness/timing/slices.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <vector>

namespace {

class Collector : public benchmark::BenchmarkReporter {
  public:
    std::vector<double> seconds;

    bool ReportContext(const Context & /*context*/) override {
        return true;
    }

    void ReportRuns(const std::vector<Run> &runs) override {
        for (const Run &run : runs) {
            seconds.push_back(run.real_accumulated_time / static_cast<double>(run.iterations));
        }
    }
};

// The library takes defaults from BENCHMARK_* variables, which must not reorder or drop slices.
void pin_flags() {
    std::vector<std::string> flags = {
        "faultline",
        "--benchmark_filter=all",
        "--benchmark_list_tests=false",
        "--benchmark_enable_random_interleaving=false",
        "--benchmark_min_warmup_time=0",
        "--benchmark_out=",
    };
    std::vector<char *> arguments;
    arguments.reserve(flags.size());
    for (std::string &flag : flags) {
        arguments.push_back(flag.data());
    }
    int count = static_cast<int>(arguments.size());
    // The library keeps the pointer to the program's name.
    arguments[0] = const_cast<char *>("faultline");
    benchmark::Initialize(&count, arguments.data());
}

} // namespace

bool fl_run_slices(fl_slice *slice, void *state, size_t count, uint64_t runs, double *seconds) {
    pin_flags();
    bool failed = false;
    for (size_t index = 0; index < count; index++) {
        const auto body = [=, &failed](benchmark::State &timer) {
            while (timer.KeepRunningBatch(timer.max_iterations)) {
                double elapsed = 0;
                failed = failed || !slice(state, index, runs, &elapsed);
                timer.SetIterationTime(elapsed);
            }
        };
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it
        benchmark::RegisterBenchmark(std::to_string(index).c_str(), body)
            ->Iterations(static_cast<benchmark::IterationCount>(runs))
            ->Repetitions(1)
            ->UseManualTime();
    }
    Collector collector;
    benchmark::RunSpecifiedBenchmarks(&collector);
    benchmark::ClearRegisteredBenchmarks();
    if (failed || collector.seconds.size() != count) {
        return false;
    }
    std::copy(collector.seconds.begin(), collector.seconds.end(), seconds);
    return true;
}
