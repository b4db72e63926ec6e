"""Faultline's eighteen regressors beside scikit-learn's, on stored programs.

    python bench/predictor_regressors.py build predictor/data/{corpus,development}.csv

Both get the same ten folds of standardised features and rates. Deterministic regressors must give
the same predictions; the others, the same cross-validated error within 10%, averaged over seeds.
"""

import argparse
import csv
import ctypes
import sys
import warnings
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn import ensemble, kernel_ridge, neighbors, neural_network, svm, tree
from sklearn import linear_model as linear
from sklearn.model_selection import KFold

Array: TypeAlias = NDArray[np.float64]
DOUBLES = ctypes.POINTER(ctypes.c_double)

# Iterative solvers run to convergence here: at its default tolerance, scikit-learn's answer is
# wherever it happened to stop. At its default alpha a lasso has no slope, which would test nothing.
SETTINGS = {"lasso": 3, "elastic-net": 3}
DETERMINISTIC: dict[str, Any] = {
    "least-squares": linear.LinearRegression,
    "ridge": linear.Ridge,
    "bayesian-ridge": linear.BayesianRidge,
    "lasso": lambda: linear.Lasso(alpha=0.03, tol=1e-10, max_iter=10**5),
    "elastic-net": lambda: linear.ElasticNet(alpha=0.03, tol=1e-10, max_iter=10**5),
    "huber": lambda: linear.HuberRegressor(max_iter=20000, tol=1e-9),
    "kernel-ridge": kernel_ridge.KernelRidge,
    "svr": svm.SVR,
    "nu-svr": svm.NuSVR,
    "k-neighbours": neighbors.KNeighborsRegressor,
}
STOCHASTIC: dict[str, Any] = {
    "decision-tree": tree.DecisionTreeRegressor,
    "random-forest": ensemble.RandomForestRegressor,
    "gradient-boosting": ensemble.GradientBoostingRegressor,
    "sgd": linear.SGDRegressor,
    "passive-aggressive": linear.PassiveAggressiveRegressor,
    "theil-sen": linear.TheilSenRegressor,
    "ransac": linear.RANSACRegressor,
    "mlp": neural_network.MLPRegressor,
}
# These vary most from seed to seed.
SEEDS = {"decision-tree": 20, "passive-aggressive": 100, "ransac": 20}


class Samples(ctypes.Structure):
    _fields_ = (
        ("count", ctypes.c_size_t),
        ("width", ctypes.c_size_t),
        ("inputs", DOUBLES),
        ("targets", DOUBLES),
    )


class Fitting(ctypes.Structure):
    _fields_ = (
        ("samples", ctypes.POINTER(Samples)),
        ("setting", ctypes.c_double * 2),
        ("random", ctypes.POINTER(ctypes.c_uint64)),
    )


class Regressor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("fit", ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.POINTER(Fitting), ctypes.c_char_p)),
        ("hyperparameters", ctypes.c_char_p * 2),
        ("settings", ctypes.c_double * 2 * 6),
    )


class Ours:
    """One regressor of the learning module, with scikit-learn's interface."""

    def __init__(self, module: ctypes.CDLL, name: str, seed: int) -> None:
        self.module = module
        self.regressor = module.fl_find_regressor(name.encode()).contents
        self.setting = self.regressor.settings[SETTINGS.get(name, 0)]
        self.random = (ctypes.c_uint64 * 2)(seed, 0)

    def fit(self, inputs: Array, targets: Array) -> "Ours":
        pointers = (inputs.ctypes.data_as(DOUBLES), targets.ctypes.data_as(DOUBLES))
        samples = Samples(*inputs.shape, *pointers)
        fitting = Fitting(ctypes.pointer(samples), self.setting, self.random)
        error = ctypes.create_string_buffer(4096)
        self.fitted = self.regressor.fit(fitting, error)
        if not self.fitted:
            sys.exit(error.raw[4:].split(b"\0")[0].decode())
        return self

    def predict(self, inputs: Array) -> list[float]:
        apply = self.module.fl_fit_apply
        return [apply(self.fitted, row.ctypes.data_as(DOUBLES), len(row)) for row in inputs]


def load_module(build: Path) -> ctypes.CDLL:
    module = ctypes.CDLL(str(build.resolve() / "lib/faultline/libfaultline-learning.so"))
    module.fl_find_regressor.restype = ctypes.POINTER(Regressor)
    module.fl_fit_apply.restype = ctypes.c_double
    module.fl_fit_apply.argtypes = (ctypes.c_void_p, DOUBLES, ctypes.c_size_t)
    module.fl_silence_libsvm()
    return module


def standardised(values: Array) -> Array:
    return np.ascontiguousarray((values - values.mean(axis=0)) / values.std(axis=0))


def cross_validate(model: Any, inputs: Array, targets: Array) -> Array:
    predictions = np.empty_like(targets)
    for train, test in KFold(10, shuffle=True, random_state=0).split(inputs):
        predictions[test] = model.fit(inputs[train], targets[train]).predict(inputs[test])
    return predictions


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", default=[*DETERMINISTIC, *STOCHASTIC])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    module = load_module(options.build)

    rows = [row for path in options.data for row in csv.DictReader(path.read_text().splitlines())]
    names = [name for name in rows[0] if name.startswith("paris.") and name.count(".") == 1]
    inputs = standardised(np.array([[float(row[name]) for name in names] for row in rows]))
    targets = standardised(np.array([int(row["success"]) / int(row["trials"]) for row in rows]))
    print(f"{len(rows)} programs, {len(names)} features; errors in standard deviations of success")

    agree = True
    for name in options.only:
        if name in DETERMINISTIC:
            theirs = cross_validate(DETERMINISTIC[name](), inputs, targets)
            ours = cross_validate(Ours(module, name, 0), inputs, targets)
            gap = np.abs(ours - theirs).max()
            agree &= bool(gap < 0.01)
            print(f"{name:20} largest difference in a prediction {gap:.1e}")
            continue
        models = [
            (Ours(module, name, seed), STOCHASTIC[name](random_state=seed))
            for seed in range(SEEDS.get(name, 2))
        ]
        errors = [
            [np.abs(cross_validate(model, inputs, targets) - targets).mean() for model in pair]
            for pair in models
        ]
        our_error, their_error = np.mean(errors, axis=0)
        change = our_error / their_error - 1
        agree &= bool(abs(change) <= 0.1)
        print(f"{name:20} error {our_error:.3f}, against {their_error:.3f}: {change:+.1%}")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
