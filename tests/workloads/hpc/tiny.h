/* Every built-in kernel at a size that the stand-in runs quickly. */
#pragma once

static const struct {
    const char *name;
    const char *settings;
} tiny[] = {
    {"cg", "set=n=5"},
    {"stencil", "set=n=19 set=steps=40"},
    {"fft", "set=n=256"},
    {"lu", "set=n=96"},
    {"nbody", "set=n=24 set=steps=36"},
    {"kmeans", "set=n=600 set=dimensions=3"},
    {"bfs", "set=n=300 set=degree=4"},
    {"blackscholes", "set=n=333 set=batches=40"},
};
